package liveview

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A rowStage keeps a table equal to some columns of a node. It finds the rows to remove
// by their values: by a key where one is known, and else by all columns.
type rowStage struct {
	input node
	cols  []expr.Column
	table *source
	keyed bool
	index int
}

func (c *compiler) newRowStage(input node, cols []expr.Column, into *source) *rowStage {
	s := &rowStage{input: input, cols: cols, table: into}
	wanted := catalog.Index{Exact: true}
	c.withLastingKeys(func() { wanted.Fields = s.findKey() })
	if s.keyed = len(wanted.Fields) > 0; s.keyed {
		wanted.Exact = !s.isPlainKey(wanted.Fields)
		into.keys = append(into.keys, wanted.Fields)
	} else {
		wanted.Fields = firstFields(len(cols))
	}
	s.index = into.index(wanted)
	return s
}

func (s *rowStage) at(fields []int) []expr.Column {
	return mapped(fields, func(field int) expr.Column { return s.cols[field] })
}

// findKey returns fields that tell all rows apart, and of which none is needless; or nil.
func (s *rowStage) findKey() []int {
	fields := firstFields(len(s.cols))
	if !s.input.unique(setOf(s.cols)) {
		return nil
	}
	for _, integers := range []bool{false, true} { // those are the cheapest to index
		for field, c := range slices.Backward(s.cols) {
			rest := slices.DeleteFunc(slices.Clone(fields), func(other int) bool { return other == field })
			if (c.Type.Kind() == types.IntKind) == integers && s.input.unique(setOf(s.at(rest))) {
				fields = rest
			}
		}
	}
	return fields
}

// isPlainKey reports whether an ordinary join index, which queries can use too, finds
// every row by these fields.
func (s *rowStage) isPlainKey(fields []int) bool {
	return !slices.ContainsFunc(s.at(fields), func(c expr.Column) bool { return !neverNull(s.input, c) })
}

func neverNull(n node, c expr.Column) bool {
	rows, padded := n.origin(c.ID)
	return rows != nil && !padded && rows.source.def.Columns[rows.field(c.ID)].NotNull
}

func (s *rowStage) target() *source { return s.table }
func (s *rowStage) inputs() []node  { return []node{s.input} }

func (s *rowStage) apply(u *update) error {
	r := &remover{update: u, stage: s}
	defer r.reset()
	key := s.at(s.table.def.Indexes[s.index].Fields)
	for _, rows := range s.input.changed(&u.planner, before) {
		if err := u.run(rows, key, exec.Emit(r.take)); err != nil {
			return err
		}
	}
	if err := r.locatePending(); err != nil {
		return err
	}
	return u.replace(s.table, r.positions, s.input.changed(&u.planner, after), s.cols)
}

// A remover finds the positions of rows, and removes them whenever it has many.
type remover struct {
	*update
	stage     *rowStage
	prober    *table.Prober
	positions []int64

	// Without a key, rows that are alike are counted first, and looked up as one.
	account *memory.Account
	form    table.ExactForm
	pending *hashtable.Groups
	copies  []int32

	groups, wanted []int32
	settled        []bool
}

func (r *remover) reset() {
	if r.account != nil {
		r.account.Close()
	}
	r.account, r.pending, r.copies = nil, nil, r.copies[:0]
}

func (r *remover) take(b *vector.Batch) error {
	if r.stage.keyed {
		r.wanted = vector.Sized(r.wanted, b.Len)
		vector.Fill(r.wanted, 1)
		if err := r.locate(b, r.wanted); err != nil || len(r.positions) < batchRows {
			return err
		}
		return r.remove()
	}
	keys := r.form.Of(b.Columns)
	if r.pending == nil {
		r.account = memory.Temporary(r.budget)
		r.pending = hashtable.NewGroups(mapped(keys, (*vector.Vector).Type), 0, r.account)
	}
	r.groups = vector.Sized(r.groups, b.Len)
	r.pending.Insert(r.groups, keys)
	r.copies = append(r.copies, make([]int32, r.pending.Len()-len(r.copies))...)
	for _, group := range r.groups {
		r.copies[group]++
	}
	if r.pending.Len() < batchRows {
		return nil
	}
	if err := r.locatePending(); err != nil {
		return err
	}
	return r.remove()
}

func (r *remover) locatePending() error {
	if r.pending == nil {
		return nil
	}
	defer r.reset()
	return eachKeyBatch(r.pending, len(r.stage.cols), func(first int, keys *vector.Batch) error {
		return r.locate(keys, r.copies[first:first+keys.Len])
	})
}

// locate finds so many rows for each key.
func (r *remover) locate(keys *vector.Batch, wanted []int32) error {
	if r.prober == nil {
		r.prober = r.current(r.stage.table).Index(r.stage.index).NewProber()
	}
	r.settled = vector.Sized(r.settled, keys.Len)
	clear(r.settled)
	r.prober.Probe(keys)
	for missing := keys.Len; missing > 0; {
		left, right := r.prober.Next(r.settled)
		if len(left) == 0 {
			return r.inconsistent(r.prober.Err())
		}
		for j, i := range left {
			if r.settled[i] {
				continue
			}
			r.positions = append(r.positions, int64(right[j]))
			if wanted[i]--; wanted[i] == 0 {
				r.settled[i], missing = true, missing-1
			}
		}
	}
	return nil
}

func (r *remover) remove() error {
	err := r.write(r.stage.table, func(*table.Loader) ([]int64, error) { return r.positions, nil })
	r.prober, r.positions = nil, r.positions[:0]
	return err
}

// eachKeyBatch calls f with the keys of all groups, in order.
func eachKeyBatch(groups *hashtable.Groups, columns int, f func(first int, keys *vector.Batch) error) error {
	keys, numbers := vector.NewBatch(columns), make([]int32, min(groups.Len(), vector.BatchSize))
	for first := 0; first < groups.Len(); first += keys.Len {
		keys.Len = min(vector.BatchSize, groups.Len()-first)
		for i := range keys.Len {
			numbers[i] = int32(first + i)
		}
		for i, column := range keys.Columns {
			groups.ReadKey(column, i, numbers[:keys.Len])
		}
		if err := f(first, keys); err != nil {
			return err
		}
	}
	return nil
}
