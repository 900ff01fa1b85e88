package csv

import (
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A layout is how one file holds the table's columns.
type layout struct {
	dialect
	names []string // of the file's fields
	// fieldOf gives the file's field for each of the table's columns.
	fieldOf []int
	// lineEnd, if set, is the only one that a record may have.
	lineEnd string
}

// absent is the field of a column that only other files have.
const absent = -1

func (l *layout) lacks(column int) bool {
	return column >= len(l.fieldOf) || l.fieldOf[column] == absent
}

// A nullRule says which fields of a column are NULL.
type nullRule struct {
	empty    bool     // the unquoted empty field
	unquoted []string // others as they stand in the file
	quoted   []string // others without their quotes
}

// records holds one batch of a chunk's records at a time.
type records struct {
	scanner
	layout *layout
	count  int
	bounds []int32 // for each record, one more than it has fields

	cells   []string
	nulls   []bool
	scratch []byte // for the cells of the batch that are not in the text as they are
}

func (r *records) start(l *layout, c *textio.Chunk) {
	r.layout = l
	r.scanner.start(l.dialect, c, 0)
}

// next moves to the next batch, which is empty at the end of the chunk.
func (r *records) next() (err error) {
	r.count, r.bounds, r.scratch, r.inner = 0, r.bounds[:0], r.scratch[:0], false
	for r.count < vector.BatchSize && r.more() {
		first := len(r.bounds)
		if r.bounds, err = r.record(r.bounds); err != nil {
			return err
		}
		bounds := r.bounds[first:]
		var keep bool
		if r.syntax == commonCSV {
			keep = !r.isBlank(bounds)
		} else if keep, err = r.checkCopyLine(bounds); err != nil {
			return err
		}
		switch {
		case !keep:
			r.bounds = r.bounds[:first]
		case len(bounds) != len(r.layout.names)+1:
			return r.ragged(bounds)
		default:
			r.count++
		}
	}
	return nil
}

// checkCopyLine applies PostgreSQL's rules for line ends and the end marker.
func (r *records) checkCopyLine(bounds []int32) (keep bool, err error) {
	start, end := int(bounds[0])+1, int(bounds[len(bounds)-1])
	line := r.text[start:end]
	if found := r.text[end:r.at]; found != r.layout.lineEnd && found != "" {
		how, what := "unquoted", "carriage return"
		if r.syntax == postgresText {
			how = "literal"
		}
		if found == "\n" {
			what = "newline"
		}
		return false, r.chunk.Errorf(start, sqlerr.BadCopyFileFormat, "%s %s found in data", how, what)
	}
	if r.syntax != postgresText {
		return true, nil
	}
	if line == endMarker {
		if !r.chunk.Last || strings.TrimSpace(r.text[end:]) != "" {
			return false, r.chunk.Errorf(start, sqlerr.FeatureNotSupported, "data after the end-of-copy marker is not supported")
		}
		r.at = len(r.text)
		return false, nil
	}
	for at := strings.IndexByte(line, '\\'); at >= 0 && at+1 < len(line); at = strings.IndexByte(line, '\\') {
		if line[at+1] == '.' {
			return false, r.chunk.Errorf(start, sqlerr.BadCopyFileFormat, "end-of-copy marker is not alone on its line")
		}
		line = line[at+2:]
	}
	return true, nil
}

func (r *records) ragged(bounds []int32) error {
	start, found, names := int(bounds[0])+1, len(bounds)-1, r.layout.names
	var e *sqlerr.Error
	switch {
	case r.syntax == commonCSV:
		e = r.chunk.Errorf(start, sqlerr.BadCopyFileFormat, "expected %d fields but found %d", len(names), found).
			WithHint("If the row is sound, give the separator with delim (%q was used), or the lines above the header with skip.", string(r.delimiter))
	case found > len(names):
		e = r.chunk.Errorf(start, sqlerr.BadCopyFileFormat, "extra data after last expected column")
	default:
		e = r.chunk.Errorf(start, sqlerr.BadCopyFileFormat, "missing data for column %q", names[found])
	}
	return e.WithDetail("The row begins: %s", excerpt(r.text, start))
}

// position returns where a column's field starts in a row of the batch.
func (r *records) position(row, column int) int {
	return int(r.bounds[row*(len(r.layout.names)+1)+r.layout.fieldOf[column]]) + 1
}

// column returns a column's texts, and which are NULL, or nil if none is. The slices
// last until the next call, and the texts as long as the batch.
func (r *records) column(column int, rule *nullRule) (cells []string, nulls []bool) {
	r.cells = vector.Sized(r.cells, r.count)
	cells = r.cells
	text, quote, stride := r.text, r.quote, len(r.layout.names)+1
	bounds := r.bounds[r.layout.fieldOf[column]:]
	trimsSpace := r.spaced && r.layout.fieldOf[column] > 0
	// Where one text is NULL, only the cells that start as it does need a closer look.
	allHard, nullStart := r.inner || trimsSpace || len(rule.unquoted) > 1, quote
	if len(rule.unquoted) == 1 && rule.unquoted[0] != "" {
		nullStart = rule.unquoted[0][0]
	}
	for row := range cells {
		cell := text[bounds[row*stride]+1 : bounds[row*stride+1]]
		if allHard || cell == "" || cell[0] == quote || cell[0] == nullStart {
			if trimsSpace {
				cell = strings.TrimPrefix(cell, " ")
			}
			var null bool
			if cell, null = r.cell(cell, rule); null {
				if nulls == nil {
					r.nulls = vector.Sized(r.nulls, r.count)
					nulls = r.nulls
					clear(nulls)
				}
				cell, nulls[row] = "", true
			}
		}
		cells[row] = cell
	}
	return cells, nulls
}

func (r *records) cell(field string, rule *nullRule) (text string, null bool) {
	switch {
	case field == "":
		return "", rule.empty
	case slices.Contains(rule.unquoted, field):
		return "", true
	case field[0] == r.quote, r.inner && r.syntax != commonCSV && strings.IndexByte(field, r.quote) >= 0:
		text, r.scratch = r.unquote(field, r.scratch)
		return text, slices.Contains(rule.quoted, text)
	}
	return field, false
}

// checkEscapes finds a cell in which an escape has made bytes that are not text.
func (r *records) checkEscapes(cells []string) (row int, err error) {
	if r.syntax == postgresText && len(r.scratch) > 0 {
		for row, cell := range cells {
			if err := types.CheckText(cell); err != nil {
				return row, err
			}
		}
	}
	return 0, nil
}
