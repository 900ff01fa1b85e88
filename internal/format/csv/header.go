package csv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// headerSigns are what tells a row of names from a row of data.
type headerSigns struct {
	contrasts int  // words above columns of numbers, dates and the like
	values    int  // cells that are numbers, dates and the like
	years     bool // whether the values are a run of years, as in a pivot table
	gap       bool // whether a cell is empty above data
	repeats   bool // whether a cell is a NULL, or comes again and again in its column
	// texts counts the other cells by how they compare with their columns.
	texts [likenesses]int
}

func (d *draft) headerSigns(header int) (signs headerSigns) {
	o, cells, below := d.options, d.rows[header].cells, d.rows[header+1:]
	var years []int
	for i, cell := range cells {
		if slices.Contains(o.nulls, cell) {
			signs.repeats = true
			continue
		}
		if cell == "" {
			// An index column often has no name. Any other that holds data has one.
			signs.gap = signs.gap || i > 0 && slices.ContainsFunc(below, func(r row) bool { return i < len(r.cells) && r.cells[i] != "" })
			continue
		}
		if o.rules.IsValue(cell) {
			if year, err := strconv.Atoi(cell); err == nil && year >= 1900 && year < 2100 {
				years = append(years, year)
			}
			signs.values++
			continue
		}
		var column []string
		values, again := 0, 0
		for _, r := range below {
			switch {
			case len(r.cells) != len(cells) || r.cells[i] == "" || slices.Contains(o.nulls, r.cells[i]) || slices.Equal(r.cells, cells):
				continue
			case r.cells[i] == cell:
				again++
			case o.rules.IsValue(r.cells[i]):
				values++
			}
			column = append(column, r.cells[i])
		}
		switch {
		case again > 1:
			signs.repeats = true
		case again == 1 || 2*values <= len(column):
			signs.texts[likenessOf(cell, column)]++
		case standsForMissing(cell):
			signs.texts[similar]++
		default:
			signs.contrasts++
		}
	}
	signs.years = len(years) == signs.values && len(years) > 1
	for i := 1; i < len(years); i++ {
		signs.years = signs.years && years[i] == years[i-1]+1
	}
	return signs
}

// hasHeader reports whether the table's first row holds names.
func (d *draft) hasHeader(head *textio.Chunk) (bool, error) {
	if d.options.header != unsaid {
		return d.options.header == yes, nil
	}
	signs := d.headerSigns(d.title)
	switch texts := signs.texts; {
	case d.title > 0, signs.years && signs.values < len(d.rows[0].cells):
		return true, nil
	case signs.contrasts > 0 && signs.values > 0:
		return false, d.doubtfulHeader(head)
	case signs.contrasts > 0:
		return true, nil
	case signs.values > 0 || signs.repeats || signs.gap:
		return false, nil
	case d.options.names != nil:
		// With nothing but text to go by, names given are names that the file lacks.
		return slices.EqualFunc(d.options.names, d.rows[0].cells, strings.EqualFold), nil
	case texts[alike] > 0 && texts[unlike] == 0:
		return false, nil
	case texts[alike] > 0, texts[similar] > 0 && texts[unlike] == 0:
		return false, d.doubtfulHeader(head)
	}
	return true, nil
}

func (d *draft) doubtfulHeader(head *textio.Chunk) error {
	start := d.rows[0].start
	return head.Errorf(start, sqlerr.BadCopyFileFormat, "the first row may be a header or data").
		WithDetail("The row begins: %s", excerpt(head.Text, start)).WithHint("Say which with header => true or header => false.")
}
