package segment

import (
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const (
	// Text stops being coded when, after a trial, nearly all values were new, or
	// when the dictionary grows too large to save anything.
	trialRows     = 2 * BlockRows
	maxDictionary = TargetRows / 4
	targetBytes   = 64 << 20
)

// A Builder makes segments from batches, for one worker.
type Builder struct {
	types   []types.Type
	account *memory.Account
	rows    int
	columns []columnBuilder
}

type columnBuilder struct {
	values *vector.Buffer
	// Text goes here, and not to values, while a dictionary pays.
	strings *hashtable.Strings
	codes   []int64
}

// NewBuilder returns an empty builder, whose working space is counted in account.
func NewBuilder(columns []types.Type, account *memory.Account) *Builder {
	b := &Builder{types: columns, account: memory.Temporary(account), columns: make([]columnBuilder, len(columns))}
	for i, t := range columns {
		b.columns[i].values = vector.NewBuffer(t, b.account)
	}
	return b
}

// Rows returns the number of rows since the last Finish.
func (b *Builder) Rows() int { return b.rows }

// Full reports whether it is time to Finish.
func (b *Builder) Full() bool { return b.rows >= TargetRows || b.textBytes() >= targetBytes }

func (b *Builder) textBytes() (n int) {
	for _, c := range b.columns {
		values := c.values
		if c.strings != nil {
			values = c.strings.Values()
		}
		_, data := values.Text()
		n += len(data)
	}
	return n
}

// Number fills the last column, which the batches lacked, with integers from first.
func (b *Builder) Number(first int64) {
	var v vector.Vector
	last := len(b.columns) - 1
	for start := 0; start < b.rows; start += vector.BatchSize {
		v.SetSpan(b.types[last], vector.Sequence{First: first, N: b.rows}, start, min(vector.BatchSize, b.rows-start))
		b.columns[last].values.Append(&v)
	}
}

// Append copies a batch.
func (b *Builder) Append(batch *vector.Batch) {
	for i, v := range batch.Columns {
		c := &b.columns[i]
		if b.rows == 0 && b.types[i].Kind() == types.BytesKind {
			c.strings = hashtable.NewStrings(b.account)
		}
		if c.strings == nil {
			c.values.Append(v)
			continue
		}
		c.codes = memory.Extend(b.account, c.codes, b.rows+batch.Len)
		c.strings.Intern(c.codes[b.rows:], v)
		distinct := c.strings.Values().Len()
		if distinct > maxDictionary || len(c.codes) >= trialRows && distinct > len(c.codes)*15/16 {
			c.abandonCodes()
		}
	}
	b.rows += batch.Len
}

func (c *columnBuilder) abandonCodes() {
	var v vector.Vector
	rows := make([]int32, min(len(c.codes), vector.BatchSize))
	for start := 0; start < len(c.codes); start += vector.BatchSize {
		codes := c.codes[start:min(start+vector.BatchSize, len(c.codes))]
		for i, code := range codes {
			rows[i] = int32(code)
		}
		v.SetView(c.values.Type(), c.strings.Values(), rows[:len(codes)], true)
		c.values.Append(&v)
	}
	c.dropCodes()
}

func (c *columnBuilder) dropCodes() {
	c.strings.Free()
	c.strings, c.codes = nil, c.codes[:0]
}

// Finish returns the one or more rows so far as a segment, and starts another.
func (b *Builder) Finish() (*Segment, error) {
	columns := make([]column, len(b.columns))
	for i := range b.columns {
		var err error
		if columns[i], err = b.columns[i].finish(); err != nil {
			return nil, err
		}
	}
	s := newSegment(b.rows, b.types, columns)
	b.rows = 0
	return s, nil
}

func (c *columnBuilder) finish() (column, error) {
	if c.strings != nil && c.strings.Values().Len() > len(c.codes)/2 {
		c.abandonCodes()
	}
	defer c.values.Clear()
	switch {
	case c.strings != nil:
		defer c.dropCodes()
		dictionary, err := encodeText(c.strings.Values())
		return &codedText{dictionary: dictionary, codes: encodeInts(c.codes, nil)}, err
	case c.values.HoldsWords():
		return encodeInts(c.values.Ints(), c.values.Nulls()), nil
	case c.values.Type().Kind() == types.WideKind:
		return encodeWides(c.values), nil
	}
	return encodeText(c.values)
}

// Close returns the builder's working space.
func (b *Builder) Close() { b.account.Close() }
