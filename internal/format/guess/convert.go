package guess

import (
	"cmp"
	"encoding/binary"
	"time"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Converter reads whole columns for one worker. Tight loops take the plainest
// spellings, and leave the rest to Reading.Value.
type Converter struct{ hard []int32 }

// Convert makes dst the values of cells, which are valid UTF-8 and which it may go
// on pointing into. Where nulls, which may be nil, is set, the cell must be empty.
// If a cell cannot be read, Convert returns its row.
func (c *Converter) Convert(dst *vector.Vector, r *Reading, cells []string, nulls []bool) (row int, err error) {
	hard := c.hard[:0]
	switch t := r.Type; {
	case t.IsText() && !r.blank:
		dst.Reset(t, len(cells))
		hard = fitTexts(dst.Strings(), cells, t, hard)
	case t.IsInteger() || t.ID == types.Numeric && t.Scale < types.MaxIntPrecision:
		hard = parseDecimals(dst.ResetInts(t, len(cells)), cells, t, cmp.Or(r.mark, '.'), hard)
	case t.ID == types.Date && len(r.rules.layouts) == 0:
		hard = parseDates(dst.ResetInts(t, len(cells)), cells, hard)
	case (t.ID == types.Timestamp || t.ID == types.Timestamptz) && r.exact:
		hard = parseTimestamps(dst.ResetInts(t, len(cells)), cells, t.ID == types.Timestamptz, r.rules.Zone == time.UTC, hard)
	default:
		dst.Reset(t, len(cells))
		hard = append(hard, vector.Identity(len(cells))...)
	}
	c.hard = hard
	if nulls != nil {
		copy(dst.WriteNulls(), nulls)
	}
	for _, i := range hard {
		if nulls != nil && nulls[i] {
			continue
		}
		value, err := r.Value(cells[i])
		if err != nil {
			return int(i), err
		}
		dst.Set(int(i), value)
	}
	return 0, nil
}

func fitTexts(dst, cells []string, t types.Type, hard []int32) []int32 {
	copy(dst, cells)
	if t.Length == 0 && t.ID != types.Char {
		return hard
	}
	for i, s := range cells {
		if len(s) > int(t.Length) || t.ID == types.Char && s != "" && s[len(s)-1] == ' ' {
			hard = append(hard, int32(i))
		}
	}
	return hard
}

var powersOfTen = func() (powers [types.MaxIntPrecision + 1]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

// parseDecimals reads -?digits(.digits)? without leading zeros into 18 digits.
func parseDecimals(dst []int64, cells []string, t types.Type, mark byte, hard []int32) []int32 {
	lo, hi := t.Range()
	scale := int(t.Scale)
	dst = dst[:len(cells)]
	for row, s := range cells {
		negative := len(s) > 1 && s[0] == '-'
		if negative {
			s = s[1:]
		}
		var x int64
		i := 0
		for ; i < len(s) && isDigit(s[i]); i++ {
			x = x*10 + int64(s[i]-'0')
		}
		whole, missing := i, scale
		if i+1 < len(s) && s[i] == mark {
			for i++; i < len(s) && isDigit(s[i]); i++ {
				x = x*10 + int64(s[i]-'0')
			}
			missing -= i - whole - 1
		}
		if i < len(s) || whole == 0 || missing < 0 || whole+scale > types.MaxIntPrecision || whole > 1 && s[0] == '0' {
			hard, dst[row] = append(hard, int32(row)), 0
			continue
		}
		if x *= powersOfTen[missing]; negative {
			x = -x
		}
		if dst[row] = x; x < lo || x > hi {
			hard = append(hard, int32(row))
		}
	}
	return hard
}

// The years whose months are in monthStarts.
const (
	firstYear = 1900
	years     = 200
)

var monthStarts = func() (starts [years*12 + 1]int32) {
	for i := range starts {
		starts[i] = int32(types.DateOf(firstYear+int64(i/12), int64(i%12)+1, 1))
	}
	return starts
}()

// parseDates reads YYYY-MM-DD.
func parseDates(dst []int64, cells []string, hard []int32) []int32 {
	dst = dst[:len(cells)]
	for row, s := range cells {
		var ok bool
		if dst[row], ok = isoDate(s); !ok {
			hard = append(hard, int32(row))
		}
	}
	return hard
}

func isoDate(s string) (date int64, ok bool) {
	const (
		zeros   = 0x2d30302d30303030 // 0000-00-
		toCarry = 0x7f76767f76767676 // sets the top bit of a digit over 9, or of anything but a dash
		tops    = 0x8080808080808080
	)
	if len(s) != 10 {
		return 0, false
	}
	w := binary.LittleEndian.Uint64(memory.Bytes(s)) ^ zeros
	year := uint(w&15*1000+w>>8&15*100+w>>16&15*10+w>>24&15) - firstYear
	month := uint(w>>40&15*10+w>>48&15) - 1
	day := int32(s[8]-'0')*10 + int32(s[9]-'0')
	if (w|(w+toCarry))&tops == 0 && year < years && month < 12 && isDigit(s[9]) {
		if at := year*12 + month; day > 0 && day <= monthStarts[at+1]-monthStarts[at] {
			return int64(monthStarts[at] + day - 1), true
		}
	}
	return 0, false
}
