package liveview

import (
	"slices"

	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A groupStage keeps a table with a row for each group: its keys, and then the columns
// of each call. The first call counts the rows.
type groupStage struct {
	table *source
	index int
	keys  []types.Type
	feeds []*feed
	calls []call
	// alwaysOne says that the only group stays when it is empty.
	alwaysOne bool
}

// A feed gives some of the calls their arguments.
type feed struct {
	input node
	keys  []expr.Column
	calls []int
	args  []expr.Column // with id 0 where there is none
}

func (s *groupStage) target() *source { return s.table }

func (s *groupStage) inputs() []node {
	return mapped(s.feeds, func(f *feed) node { return f.input })
}

func (s *groupStage) apply(u *update) error {
	t := &tally{update: u, stage: s}
	defer t.reset()
	if u.building && s.alwaysOne {
		t.groupsOf([]*vector.Vector{vector.New(expr.Boolean, types.BoolValue(true))}, 1)
	}
	// All removals come first, so that no count is ever below zero when it is stored.
	for _, at := range []moment{before, after} {
		for _, f := range s.feeds {
			given := slices.DeleteFunc(slices.Clone(f.args), func(c expr.Column) bool { return c.ID == 0 })
			for _, rows := range f.input.changed(&u.planner, at) {
				if err := u.run(rows, slices.Concat(f.keys, given), exec.Emit(func(b *vector.Batch) error { return t.take(f, at, b) })); err != nil {
					return err
				}
			}
		}
	}
	return t.store()
}

// A tally sums up a change for each group, and stores it whenever it has many.
type tally struct {
	*update
	stage   *groupStage
	account *memory.Account
	groups  *hashtable.Groups
	deltas  []delta

	numbers []int32
	keys    []*vector.Vector
	aliases []vector.Vector
}

// groupType holds a key so that Groups takes it. Of a type with several forms for one
// value, only the values of min and max are keys, and there each form is a group.
func groupType(t types.Type) types.Type {
	if t.NeedsKey() {
		return table.ExactType(t)
	}
	return t
}

// as returns the keys under other types, until the next call.
func (t *tally) as(keys []*vector.Vector, typeOf func(types.Type) types.Type) []*vector.Vector {
	t.keys, t.aliases = append(t.keys[:0], keys...), vector.Sized(t.aliases, len(keys))
	for i, key := range t.stage.keys {
		if key.NeedsKey() {
			t.aliases[i].Alias(typeOf(key), keys[i])
			t.keys[i] = &t.aliases[i]
		}
	}
	return t.keys
}

func (t *tally) groupsOf(keys []*vector.Vector, n int) []int32 {
	if t.groups == nil {
		t.account = memory.Temporary(t.budget)
		t.groups = hashtable.NewGroups(mapped(t.stage.keys, groupType), 0, t.account)
		t.deltas = mapped(t.stage.calls, t.newDelta)
	}
	t.numbers = vector.Sized(t.numbers, n)
	t.groups.Insert(t.numbers, t.as(keys, groupType))
	for _, d := range t.deltas {
		d.grow(t.groups.Len())
	}
	return t.numbers
}

func (t *tally) take(f *feed, at moment, b *vector.Batch) error {
	groups, args := t.groupsOf(b.Columns[:len(f.keys)], b.Len), b.Columns[len(f.keys):]
	for i, number := range f.calls {
		var arg *vector.Vector
		if f.args[i].ID != 0 {
			arg, args = args[0], args[1:]
		}
		if err := t.deltas[number].add(groups, arg, at); err != nil {
			return err
		}
	}
	if t.groups.Len() < batchRows {
		return nil
	}
	return t.store()
}

func (t *tally) store() error {
	if t.groups == nil {
		return nil
	}
	s := t.stage
	fields := firstFields(len(s.table.def.Columns))[len(s.keys):]
	rows, err := join.OpenIndex(t.current(s.table), s.index, fields)
	if err != nil {
		return err
	}
	defer t.reset()
	return t.write(s.table, func(loader *table.Loader) ([]int64, error) {
		m := newMerger(t, rows, loader.NewAppender())
		if err := eachKeyBatch(t.groups, len(s.keys), m.merge); err != nil {
			return nil, err
		}
		return m.removed, m.appender.Flush(0)
	})
}

func (t *tally) reset() {
	if t.account != nil {
		t.account.Close()
	}
	t.groups, t.account = nil, nil
}

// A merger makes each group's new row from its old one and the tally.
type merger struct {
	*tally
	rows     *join.Indexed
	matcher  join.Matcher
	appender *table.Appender
	removed  []int64

	held           []types.Type // the columns after the keys
	old, out       *vector.Batch
	found, written []int32
	key, was, is   []types.Value
	selector       vector.Selector
}

func newMerger(t *tally, rows *join.Indexed, appender *table.Appender) *merger {
	keys := len(t.stage.keys)
	held := t.stage.table.def.Types()[keys:]
	return &merger{
		tally: t, rows: rows, matcher: rows.NewMatcher(), appender: appender, held: held, old: vector.NewBatch(len(held)), out: vector.NewBatch(len(held)),
		key: make([]types.Value, keys), was: make([]types.Value, len(held)), is: make([]types.Value, len(held)),
	}
}

// readOld finds the stored row of each key, if it has one.
func (m *merger) readOld(keys *vector.Batch) error {
	m.found = vector.Sized(m.found, keys.Len)
	vector.Fill(m.found, -1)
	m.matcher.Probe(keys)
	for left, right := m.matcher.Next(); len(left) > 0; left, right = m.matcher.Next() {
		for j, i := range left {
			m.found[i] = right[j]
		}
	}
	for i, t := range m.held {
		m.old.Columns[i].SetView(t, m.rows.Column(i), m.found, true)
		m.out.Columns[i].Reset(t, keys.Len)
	}
	return m.matcher.Err()
}

func (m *merger) merge(first int, grouped *vector.Batch) error {
	keys := &vector.Batch{Len: grouped.Len, Columns: m.as(grouped.Columns, func(t types.Type) types.Type { return t })}
	if err := m.readOld(keys); err != nil {
		return err
	}
	m.written = m.written[:0]
	for row, position := range m.found {
		stays, err := m.mergeRow(first+row, keys, row)
		if err != nil {
			return err
		}
		if position >= 0 && stays && slices.Equal(m.was, m.is) {
			continue
		}
		if position >= 0 {
			m.removed = append(m.removed, int64(position))
		}
		if stays {
			m.written = append(m.written, int32(row))
		}
	}
	if len(m.written) == 0 {
		return nil
	}
	return m.appender.Append(0, m.selector.Keep(&vector.Batch{Len: keys.Len, Columns: slices.Concat(keys.Columns, m.out.Columns)}, m.written))
}

// mergeRow fills was, is and a row of out, and reports whether the group has anything left.
func (m *merger) mergeRow(group int, keys *vector.Batch, row int) (stays bool, _ error) {
	for i := range m.was {
		if m.was[i] = types.Null; m.found[row] >= 0 {
			m.was[i] = m.old.Columns[i].Value(row)
		}
	}
	for i := range m.key {
		m.key[i] = keys.Columns[i].Value(row)
	}
	for i, c := range m.stage.calls {
		at := c.field - len(m.key)
		if err := m.deltas[i].merge(group, m.key, m.was[at:], m.is[at:]); err != nil {
			return false, err
		}
		if m.is[at].Int < 0 {
			return false, m.inconsistent(nil)
		}
		stays = stays || m.is[at].Int > 0
	}
	for i, value := range m.is {
		m.out.Columns[i].Set(row, value)
	}
	return stays || m.stage.alwaysOne, nil
}
