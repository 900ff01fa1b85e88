package table

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A keyForm puts columns in the form in which they hash and sort, for one worker.
type keyForm struct {
	columns []*vector.Vector
	own     []vector.Vector
	bytes   []byte
}

var keyType = types.Of(types.Bytea)

// keyTypeOf returns the type of a column in that form.
func keyTypeOf(t types.Type) types.Type {
	if t.NeedsKey() {
		return keyType
	}
	return t
}

func (f *keyForm) of(b *vector.Batch) []*vector.Vector {
	f.columns = append(f.columns[:0], b.Columns...)
	for i, v := range b.Columns {
		if !v.Type().NeedsKey() {
			continue
		}
		if f.own == nil {
			f.own = make([]vector.Vector, len(b.Columns))
		}
		key := &f.own[i]
		key.Reset(keyType, b.Len)
		for row := range b.Len {
			value := v.Value(row)
			if !value.Null {
				f.bytes = types.AppendKey(f.bytes[:0], v.Type(), value)
				value = types.Value{Str: key.Keep(f.bytes)}
			}
			key.Set(row, value)
		}
		f.columns[i] = key
	}
	return f.columns
}

// An indexForm puts keys in the form in which one index compares them, for one worker.
type indexForm struct {
	equal   keyForm
	exact   ExactForm
	buckets vector.Vector
}

// of gives a Near index its last column as buckets twice that wide. All that is near a
// value is then in its own bucket or in the neighbour that it is closer to.
func (f *indexForm) of(index *catalog.Index, keys *vector.Batch, neighbour bool) (columns []*vector.Vector) {
	if index.Exact {
		return f.exact.Of(keys.Columns)
	}
	if columns = f.equal.of(keys); index.Near == 0 {
		return columns
	}
	last := columns[len(columns)-1]
	buckets := f.buckets.ResetInts(idType, keys.Len)
	for i, value := range last.Ints() {
		bucket, rest := types.FloorDiv(value, 2*index.Near)
		if buckets[i] = bucket; neighbour {
			buckets[i] += int64(2*kernel.Bit(rest >= index.Near) - 1)
		}
	}
	f.buckets.AddNulls(last.Nulls())
	columns[len(columns)-1] = &f.buckets
	return columns
}

// An indexKeys turns keys into the words that an index holds, for one worker. One
// integer is its own word. Anything else is hashed, and its matches are checked.
type indexKeys struct {
	form         indexForm
	columns      []*vector.Vector
	words, spare []int64
	skip         []bool
}

func (l *layout) isHashed(number int) bool {
	index := &l.indexes[number]
	return len(index.Fields) > 1 || l.types[index.Fields[0]].Kind() != types.IntKind || index.ForViews()
}

// encode returns each key's word, and which keys match nothing; nil if none.
func (k *indexKeys) encode(l *layout, number int, keys *vector.Batch, neighbour bool) (words []int64, skip []bool) {
	index := &l.indexes[number]
	if k.columns = k.form.of(index, keys, neighbour); !l.isHashed(number) {
		return k.columns[0].Ints(), k.columns[0].Nulls()
	}
	k.words, k.spare = vector.Sized(k.words, keys.Len), vector.Sized(k.spare, keys.Len)
	if hashtable.HashKeys(k.words, k.spare, k.columns); index.Exact {
		return k.words, nil
	}
	for _, column := range k.columns {
		for row, null := range column.Nulls() {
			if skip == nil {
				k.skip = vector.Sized(k.skip, keys.Len)
				clear(k.skip)
				skip = k.skip
			}
			skip[row] = skip[row] || null
		}
	}
	return k.words, skip
}

// newRun indexes segments on the heap.
func (l *layout) newRun(segments []*segment.Segment, w Work) (_ *segment.Run, err error) {
	chain, tables := segment.NewChain(segments), make([]segment.JoinIndex, len(l.indexes))
	for i := range l.indexes {
		tables[i] = l.buildIndex(chain, i, w.Threads)
	}
	for _, key := range l.keys {
		if key.Index != catalog.ByRowID && err == nil {
			tables[key.Index].Order, err = l.orderBy(chain, key, w)
		}
	}
	return segment.NewRun(chain, tables), err
}

func (l *layout) buildIndex(chain *segment.Chain, number int, threads parallel.Threads) segment.JoinIndex {
	fields := l.indexes[number].Fields
	if !l.isHashed(number) {
		if first, counts := chain.CountsUp(fields[0]); counts {
			return segment.JoinIndex{First: first}
		}
	}
	in := hashtable.Input{Keys: make([]int64, chain.Rows()), Skip: make([]bool, chain.Rows()), Hashed: l.isHashed(number), Lasting: true, Threads: threads}
	threads.For(chain.Rows()).Each(len(chain.Segments), func(i int) {
		var encoder indexKeys
		s, keys := chain.Segments[i], vector.NewBatch(len(fields))
		for start := 0; start < s.Rows(); start += vector.BatchSize {
			keys.Len = min(vector.BatchSize, s.Rows()-start)
			for at, field := range fields {
				keys.Columns[at].SetSpan(l.types[field], s.Column(field), start, keys.Len)
			}
			words, skip := encoder.encode(l, number, keys, false)
			copy(in.Keys[chain.Start(i)+start:], words)
			copy(in.Skip[chain.Start(i)+start:], skip)
		}
	})
	if !vector.AnyNull(in.Skip) {
		in.Skip = nil
	}
	return segment.JoinIndex{Table: hashtable.Build(in)}
}

// A DuplicateKey is two live rows with the same key in a unique index.
type DuplicateKey struct {
	Index int
	Key   []types.Value
}

func (*DuplicateKey) Error() string { return "duplicate key" }

// checkUnique looks up the live rows of the given runs in the whole version.
func (v *Version) checkUnique(added []*segment.Run) error {
	for i, index := range v.indexes {
		for _, run := range added {
			if at := v.find(run); at >= 0 && index.Unique {
				if err := v.checkPart(v.parts[at], i); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (v *Version) checkPart(p Part, index int) error {
	// Each row finds itself, unless its own run can be left out.
	searched, allowed := v, uint8(1)
	if p.Run.Index(index).Unique() {
		searched, allowed = v.With(slices.DeleteFunc(slices.Clone(v.parts), func(other Part) bool { return other.Run == p.Run })), 0
	}
	if len(searched.parts) == 0 {
		return nil
	}
	keys, err := v.newReader(p.Run.Chain, v.indexes[index].Fields)
	if err != nil {
		return err
	}
	prober, found := searched.Index(index).NewProber(), make([]uint8, min(p.Live(), vector.BatchSize))
	for rows := range slices.Chunk(p.appendLive(nil, 0), vector.BatchSize) {
		b := keys.read(rows)
		clear(found)
		prober.Probe(b)
		for left, _ := prober.Next(nil); len(left) > 0; left, _ = prober.Next(nil) {
			for _, i := range left {
				if found[i]++; found[i] > allowed {
					duplicate := &DuplicateKey{Index: index}
					for _, column := range b.Columns {
						duplicate.Key = append(duplicate.Key, vector.Detach(column.Value(int(i))))
					}
					return duplicate
				}
			}
		}
		if prober.Err() != nil {
			return prober.Err()
		}
	}
	return nil
}
