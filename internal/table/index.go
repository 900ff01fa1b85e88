package table

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/hashtable"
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

// An indexKeys turns keys into the words that an index holds, for one worker. One
// integer is its own word. Anything else is hashed, and its matches are checked.
type indexKeys struct {
	form         keyForm
	columns      []*vector.Vector
	words, spare []int64
	skip         []bool
}

func (l *layout) isHashed(index int) bool {
	fields := l.indexes[index].Fields
	return len(fields) > 1 || l.types[fields[0]].Kind() != types.IntKind
}

// encode returns each key's word, and which keys have a NULL; nil if none has.
func (k *indexKeys) encode(keys *vector.Batch, hashed bool) (words []int64, skip []bool) {
	if k.columns = k.form.of(keys); !hashed {
		return k.columns[0].Ints(), k.columns[0].Nulls()
	}
	k.words, k.spare = vector.Sized(k.words, keys.Len), vector.Sized(k.spare, keys.Len)
	hashtable.HashKeys(k.words, k.spare, k.columns)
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
	threads := w.Threads
	chain, tables := segment.NewChain(segments), make([]segment.JoinIndex, len(l.indexes))
	for i, index := range l.indexes {
		if !l.isHashed(i) {
			var counts bool
			if tables[i].First, counts = chain.CountsUp(index.Fields[0]); counts {
				continue
			}
		}
		in := hashtable.Input{Keys: make([]int64, chain.Rows()), Skip: make([]bool, chain.Rows()), Hashed: l.isHashed(i), Lasting: true, Threads: threads}
		threads.For(chain.Rows()).Each(len(segments), func(number int) {
			var encoder indexKeys
			s, keys := segments[number], vector.NewBatch(len(index.Fields))
			for start := 0; start < s.Rows(); start += vector.BatchSize {
				keys.Len = min(vector.BatchSize, s.Rows()-start)
				for at, field := range index.Fields {
					keys.Columns[at].SetSpan(l.types[field], s.Column(field), start, keys.Len)
				}
				words, skip := encoder.encode(keys, in.Hashed)
				copy(in.Keys[chain.Start(number)+start:], words)
				copy(in.Skip[chain.Start(number)+start:], skip)
			}
		})
		if !vector.AnyNull(in.Skip) {
			in.Skip = nil
		}
		tables[i] = segment.JoinIndex{Table: hashtable.Build(in)}
	}
	for _, key := range l.keys {
		if key.Index != catalog.ByRowID && err == nil {
			tables[key.Index].Order, err = l.orderBy(chain, key, w)
		}
	}
	return segment.NewRun(chain, tables), err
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
