package csv

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/format/textio"
)

// usualDelimiters are in order of preference. The comma is last, as it is the
// most likely to be in a file for another reason.
const usualDelimiters = "\t;|,"

// How much of a file's start shows its dialect and header.
const (
	headSize   = 64 << 10
	headRows   = 200
	enoughRows = 30
)

// A row is a record at the start of a file that is not blank.
type row struct {
	start, end int
	cells      []string // unquoted and trimmed
	filled     int      // how many are not empty
	afterBlank bool
	// muddled counts the unquoted cells that hold one of usualDelimiters and are not numbers.
	muddled int
}

// A draft is the start of a file, read in one dialect.
type draft struct {
	dialect
	options *options
	rows    []row
	err     error // what stopped the reading
	width   int   // the usual number of fields
	title   int   // how many rows stand above the table
}

// sniff reads the start of a file in the dialect that suits it best.
func (o *options) sniff(f *textio.File) (head *textio.Chunk, best *draft, err error) {
	head, err = f.Head(headSize, func(c *textio.Chunk) bool {
		start, delimiters := o.preamble(c.Text)
		best = nil
		for _, delimiter := range []byte(delimiters) {
			d := o.newDraft(dialect{delimiter: delimiter, quote: o.quote, escape: o.escape}, c, start)
			if best == nil || d.compare(best) > 0 {
				best = d
			}
		}
		return best.err != nil || len(best.rows) >= enoughRows || len(best.rows) > 1 && len(c.Text) > enoughRows*headSize
	})
	return head, best, err
}

// preamble passes the lines to skip, and the line by which Excel names a separator.
func (o *options) preamble(text string) (start int, delimiters string) {
	for line := 0; line < o.skip && start < len(text); line++ {
		start = textio.AfterLine(text, start)
	}
	end := textio.AfterLine(text, start)
	line := strings.Trim(strings.TrimRight(text[start:end], "\r\n"), `"`)
	const prefix = "sep="
	switch {
	case len(line) != len(prefix)+1 || !strings.EqualFold(line[:len(prefix)], prefix):
		return start, o.delimiters
	case len(o.delimiters) == 1 || line[len(prefix)] == o.quote:
		return end, o.delimiters
	}
	return end, line[len(prefix):]
}

func (o *options) newDraft(di dialect, head *textio.Chunk, start int) *draft {
	// Spaces are dropped only if every unquoted field below the first row has one.
	di.spaced = di.delimiter != ' '
	d := &draft{dialect: di, options: o}
	if !d.read(head, start) {
		di.spaced = false
		d = &draft{dialect: di, options: o}
		d.read(head, start)
	}
	counts := map[int]int{1: 0}
	for _, r := range d.rows {
		if n := len(r.cells); n > 1 {
			counts[n]++
		}
	}
	for n, count := range counts {
		if cmp.Or(cmp.Compare(count, counts[d.width]), cmp.Compare(n, d.width)) > 0 {
			d.width = n
		}
	}
	if o.skip < 0 && o.header != no {
		d.title = d.findTitle()
	}
	return d
}

// read fills rows. It gives up if the dialect is spaced and the text is not.
func (d *draft) read(head *textio.Chunk, start int) bool {
	c := *head
	if !c.Last {
		c.Text = c.Text[:start+d.cut(c.Text[start:])]
	}
	var (
		s          scanner
		bounds     []int32
		afterBlank bool
		spaces     int
	)
	for s.start(d.dialect, &c, start); s.more() && len(d.rows) < headRows; {
		if bounds, d.err = s.record(bounds[:0]); d.err != nil {
			break
		}
		if s.isBlank(bounds) {
			afterBlank = true
			continue
		}
		if d.err = textio.CheckWidth(c.File.Path, len(bounds)-1); d.err != nil {
			break
		}
		r := row{start: int(bounds[0]) + 1, end: s.at, afterBlank: afterBlank}
		for i := range len(bounds) - 1 {
			field := c.Text[bounds[i]+1 : bounds[i+1]]
			if d.spaced && i > 0 {
				var found bool
				if field, found = strings.CutPrefix(field, " "); found && len(d.rows) > 0 {
					spaces++
				} else if field != "" && field[0] != d.quote && len(d.rows) > 0 {
					return false
				}
			}
			d.addCell(&r, field)
		}
		d.rows, afterBlank = append(d.rows, r), false
	}
	return !d.spaced || spaces > 0
}

func (d *draft) addCell(r *row, field string) {
	if field != "" && field[0] == d.quote {
		field, _ = d.unquote(field, nil)
	} else if strings.ContainsAny(field, usualDelimiters) && !d.options.rules.IsValue(field) {
		r.muddled++
	}
	if field = strings.TrimSpace(field); field != "" {
		r.filled++
	}
	r.cells = append(r.cells, field)
}

// fit returns the share of rows that have the usual width, and the share of their
// cells that show no other delimiter. A delimiter that parts too few rows has none.
func (d *draft) fit() (rows, cells float64) {
	matching, muddled := 0, 0
	for _, r := range d.rows[d.title:] {
		if len(r.cells) == d.width {
			matching, muddled = matching+1, muddled+r.muddled
		}
	}
	if d.width == 1 || len(d.rows[d.title].cells) == 1 && 2*matching <= len(d.rows) {
		return 0, 0
	}
	total := len(d.rows)
	if d.err != nil {
		total++
	}
	return float64(matching) / float64(total), 1 - float64(muddled)/float64(matching*d.width)
}

func (d *draft) compare(other *draft) int {
	rows, cells := d.fit()
	otherRows, otherCells := other.fit()
	if rows == 0 && otherRows == 0 {
		return 1 // a single column falls to the last delimiter
	}
	// One ragged row should not hand the file to a delimiter that is inside its cells.
	return cmp.Compare(rows*(1+cells), otherRows*(1+otherCells))
}

// findTitle returns how many rows stand above the header. It would rather find
// none, and leave a ragged row to be reported, than drop data.
func (d *draft) findTitle() int {
	fullest := 0
	for _, r := range d.rows {
		if len(r.cells) == d.width {
			fullest = max(fullest, r.filled)
		}
	}
	header := slices.IndexFunc(d.rows, func(r row) bool {
		return len(r.cells) == d.width && (r.filled == fullest || r.filled > max(2, d.width/2) || r.cells[d.width-1] != "" && r.filled > 1 ||
			r.cells[0] == "" && d.width == 2)
	})
	if header <= 0 || header > enoughRows {
		return 0
	}
	above, below := d.rows[:header], d.rows[header+1:]
	ragged := 0
	for _, r := range below {
		if len(r.cells) != d.width {
			ragged++
		}
	}
	some := func(test func(row) bool) bool { return slices.ContainsFunc(above, test) }
	signs, apart := d.headerSigns(header), d.rows[header].afterBlank
	switch {
	case len(below) == 0, 5*ragged > len(below), signs.values > 0 && !signs.years, signs.repeats:
		return 0
	case apart:
		return header
	case signs.contrasts > 0 && !some(func(r row) bool { return r.filled > d.width }):
		return header
	// One column of "Smith, John" is not a title over two.
	case len(below) >= header && !d.spaced && !some(func(r row) bool { return r.filled > 1 }):
		return header
	}
	return 0
}
