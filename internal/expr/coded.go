package expr

import (
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// codedInput returns the only column of e, if e is worth computing once for each
// of its codes: those of a text's dictionary, or integers that lie close together.
func (c compiler) codedInput(e *Expr) (column ColumnID, ok bool) {
	if c.decoded || e.Op == OpColumn || e.Op == OpCast && heldAlike(e.Args[0].Type, e.Type) {
		return 0, false
	}
	found, slow := false, e.Contains(isSlow)
	unfit := e.Contains(func(part *Expr) bool {
		if part.Op != OpColumn {
			return part.isVolatileCall() || part.IsParameter() // an evaluator may outlive its value
		}
		other := found && part.Column != column
		column, found = part.Column, true
		return other || part.Type.Kind() != types.BytesKind && (part.Type.Kind() != types.IntKind || !slow)
	})
	_, present := c.layout[column]
	return column, found && present && !unfit
}

func isSlow(e *Expr) bool {
	if e.Op == OpCast { // a date becomes a timestamptz on its way into a function of the calendar
		return e.Type.Kind() == types.BytesKind || e.Args[0].Type == dateType && e.Type == timestamptzType
	}
	return e.Op == OpCall && e.function().vectorize == nil
}

// alone returns a compiler for batches that hold only the given column.
func (c compiler) alone(column ColumnID) compiler {
	return compiler{layout: Layout{column: 0}, env: c.env, decoded: true}
}

// A codeCache remembers a number for each code of the present dictionary.
type codeCache struct {
	column     int
	dictionary vector.Column
	slots      []int32 // by code + 1, so that NULL is first; 0 is not yet known
	missing    []int32
	entries    vector.Vector
	input      [1]*vector.Vector
	batch      vector.Batch
	window     intWindow
}

func (c *codeCache) encode(v *vector.Vector) (dictionary vector.Column, codes []int32, ok bool) {
	if v.Type().Kind() == types.IntKind {
		return c.window.encode(v)
	}
	return v.Encoded()
}

func (c *codeCache) batchOf(v *vector.Vector) *vector.Batch {
	c.input[0] = v
	c.batch = vector.Batch{Len: v.Len(), Columns: c.input[:]}
	return &c.batch
}

// use moves to a dictionary, and reports whether it is a new one.
func (c *codeCache) use(dictionary vector.Column) (changed bool) {
	if changed = dictionary != c.dictionary; changed {
		c.dictionary, c.slots = dictionary, c.slots[:0]
	}
	// A dictionary of computed values grows.
	c.slots = append(c.slots, make([]int32, dictionary.Len()+1-len(c.slots))...)
	return changed
}

// unknown returns the entries for the codes not met before, which it lists in
// c.missing. It numbers their slots from first, by step.
func (c *codeCache) unknown(t types.Type, codes []int32, first, step int32) *vector.Batch {
	c.missing = c.missing[:0]
	for _, code := range codes {
		if c.slots[code+1] == 0 {
			c.slots[code+1], first = first, first+step
			c.missing = append(c.missing, code)
		}
	}
	c.entries.SetView(t, c.dictionary, c.missing, true)
	return c.batchOf(&c.entries)
}

// A codedEvaluator computes a value once for each code that rows use. Its
// results form a dictionary in turn.
type codedEvaluator struct {
	codeCache
	typ     types.Type
	plain   Evaluator
	results *vector.Buffer // a slot is one more than a row of this
	rows    []int32
	out     vector.Vector
}

func (e *codedEvaluator) Eval(b *vector.Batch) (*vector.Vector, error) {
	in := b.Columns[e.column]
	dictionary, codes, ok := e.encode(in)
	if !ok {
		return e.plain.Eval(e.batchOf(in))
	}
	if e.use(dictionary) {
		e.results = vector.NewBuffer(e.typ, nil)
		if e.typ.Kind() == types.BytesKind {
			e.results.ServeAsDictionary()
		}
	}
	if !e.lookUp(codes) {
		v, err := e.plain.Eval(e.unknown(in.Type(), codes, int32(e.results.Len())+1, 1))
		if err != nil {
			e.dictionary = nil
			return nil, err
		}
		e.results.Append(v)
		e.lookUp(codes)
	}
	e.out.SetView(e.typ, e.results, e.rows, false)
	return &e.out, nil
}

func (e *codedEvaluator) lookUp(codes []int32) (allKnown bool) {
	e.rows = vector.Sized(e.rows, len(codes))
	rows, slots, signs := e.rows[:len(codes)], e.slots, int32(0)
	for i, code := range codes {
		row := slots[code+1] - 1
		rows[i] = row
		signs |= row
	}
	return signs >= 0
}

// A codedMatcher tests a condition once for each code that rows use.
type codedMatcher struct {
	codeCache
	plain Matcher
	rows  []int32
}

// The slots of a codedMatcher: one bit for being known, and one for being true.
const (
	slotFalse = 1
	slotTrue  = 3
)

func (m *codedMatcher) Match(b *vector.Batch) ([]int32, error) {
	in := b.Columns[m.column]
	dictionary, codes, ok := m.encode(in)
	if !ok {
		return m.plain.Match(m.batchOf(in))
	}
	m.use(dictionary)
	if rows, allKnown := m.pick(codes); allKnown {
		return rows, nil
	}
	hits, err := m.plain.Match(m.unknown(in.Type(), codes, slotFalse, 0))
	if err != nil {
		m.dictionary = nil
		return nil, err
	}
	for _, hit := range hits {
		m.slots[m.missing[hit]+1] = slotTrue
	}
	rows, _ := m.pick(codes)
	return rows, nil
}

func (m *codedMatcher) pick(codes []int32) (rows []int32, allKnown bool) {
	m.rows = vector.Sized(m.rows, len(codes))
	rows, slots, n, known := m.rows, m.slots, 0, int32(slotFalse)
	for i, code := range codes {
		slot := slots[code+1]
		rows[n] = int32(i)
		n += int(slot >> 1)
		known &= slot
	}
	return rows[:n], known != 0
}
