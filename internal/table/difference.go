package table

import (
	"slices"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Difference is two versions of a table as three sets of rows: Old is Kept and
// Removed, and New is Kept and Added.
type Difference struct {
	Old, Kept, New, Added *Version
	Removed               []Deletion
}

// DifferenceFrom compares v with an earlier version. Its cost follows the change,
// unless runs have been compacted on the way.
func (v *Version) DifferenceFrom(old *Version) Difference {
	d := Difference{Old: old, New: v}
	var kept, added []Part
	for _, p := range v.parts {
		if old.find(p.Run) >= 0 {
			kept = append(kept, p)
		} else {
			added = append(added, p)
		}
	}
	d.Kept, d.Added = v.With(kept), v.With(added)
	d.Removed = d.Kept.Since(old).Deleted
	return d
}

// DifferenceOf returns the rows that a change to v's table removes and adds, and no others.
func (v *Version) DifferenceOf(c Change) Difference {
	var added []Part
	for _, run := range c.Added {
		added = append(added, NewPart(run, nil))
	}
	d := Difference{Kept: v.With(nil), Added: v.With(added)}
	for _, deletion := range c.Deleted {
		if at := d.Added.find(deletion.Run); at >= 0 {
			d.Added.parts[at], _ = d.Added.parts[at].without(deletion.Rows)
		} else {
			d.Removed = append(d.Removed, deletion)
		}
	}
	return d
}

// Replay returns v after some changes, which were made to versions that may have been
// compacted since. It compacts none of v's own runs.
func (v *Version) Replay(changes []Change, w Work) (*Version, error) {
	var added []Part
	var deleted []Deletion
	for _, c := range changes {
		for _, run := range c.Added {
			added = append(added, NewPart(run, nil))
		}
		deleted = append(deleted, c.Deleted...)
	}
	fresh, err := v.With(added).MergeSmall(w)
	if err != nil {
		return nil, err
	}
	ids, err := v.IDs(deleted)
	if err != nil {
		return nil, err
	}
	return v.With(slices.Concat(v.parts, fresh.parts)).WithoutIDs(ids)
}

// RemovedRows returns how many there are.
func (d Difference) RemovedRows() (n int) {
	for _, deletion := range d.Removed {
		n += len(deletion.Rows)
	}
	return n
}

// Empty reports whether no row is removed or added.
func (d Difference) Empty() bool { return len(d.Removed)+len(d.Added.parts) == 0 }

// maxCancelled bounds the memory that Cancel takes.
const maxCancelled = 1 << 18

// Cancel counts as kept each removed row that an added one repeats in the given fields.
func (d Difference) Cancel(fields []int, account *memory.Account) (Difference, error) {
	if n := d.RemovedRows(); n == 0 || n > maxCancelled || len(d.Added.parts) == 0 || len(fields) == 0 {
		return d, nil
	}
	account = memory.Temporary(account)
	defer account.Close()
	held := make([]types.Type, len(fields))
	for i, field := range fields {
		held[i] = ExactType(d.Added.types[field])
	}
	c := &canceller{layout: d.Added.layout, fields: fields, groups: hashtable.NewGroups(held, d.RemovedRows(), account)}
	removed := make([][]int32, len(d.Removed))
	for i, deletion := range d.Removed {
		var err error
		if removed[i], err = c.count(deletion); err != nil {
			return d, err
		}
	}
	kept, added := slices.Clone(d.Kept.parts), slices.Clone(d.Added.parts)
	for i, p := range added {
		repeated, others, err := c.match(p)
		if err != nil {
			return d, err
		}
		if len(repeated) > 0 {
			added[i], _ = p.without(repeated)
			p, _ = p.without(others)
			kept = append(kept, p)
		}
	}
	out := Difference{Old: d.Old, New: d.New, Kept: d.Kept.With(kept), Added: d.Added.With(added)}
	for i, deletion := range d.Removed {
		if rows := c.unmatched(deletion.Rows, removed[i]); len(rows) > 0 {
			out.Removed = append(out.Removed, Deletion{Run: deletion.Run, Rows: rows})
		}
	}
	return out, nil
}

type canceller struct {
	*layout
	fields []int
	groups *hashtable.Groups
	spare  []int32 // by group, how many removed rows no added one has repeated
	form   ExactForm
}

// count returns the group of each removed row.
func (c *canceller) count(deletion Deletion) ([]int32, error) {
	groups, at := make([]int32, len(deletion.Rows)), 0
	err := c.eachBatch(deletion.Run, deletion.Rows, c.fields, func(b *vector.Batch, _ []int32) error {
		c.groups.Insert(groups[at:at+b.Len], c.form.Of(b.Columns))
		at += b.Len
		return nil
	})
	c.spare = append(c.spare, make([]int32, c.groups.Len()-len(c.spare))...)
	for _, group := range groups[:at] {
		c.spare[group]++
	}
	return groups, err
}

func (c *canceller) match(p Part) (repeated, others []int32, _ error) {
	var groups []int32
	var scratch hashtable.GroupScratch
	err := c.eachBatch(p.Run, p.appendLive(nil, 0), c.fields, func(b *vector.Batch, rows []int32) error {
		groups = vector.Sized(groups, b.Len)
		c.groups.Find(groups, c.form.Of(b.Columns), &scratch)
		for i, group := range groups {
			if group >= 0 && c.spare[group] > 0 {
				c.spare[group]--
				repeated = append(repeated, rows[i])
			} else {
				others = append(others, rows[i])
			}
		}
		return nil
	})
	return repeated, others, err
}

func (c *canceller) unmatched(rows, groups []int32) (left []int32) {
	for i, group := range groups {
		if c.spare[group] > 0 {
			c.spare[group]--
			left = append(left, rows[i])
		}
	}
	return left
}

// eachBatch reads some rows of a run, and verifies no others.
func (l *layout) eachBatch(run *segment.Run, rows []int32, fields []int, f func(*vector.Batch, []int32) error) error {
	r, verifier := l.uncheckedReader(run.Chain, fields), run.NewVerifier(fields)
	for batch := range slices.Chunk(rows, vector.BatchSize) {
		if err := verifier.Verify(batch); err != nil {
			return err
		}
		if err := f(r.read(batch), batch); err != nil {
			return err
		}
	}
	return nil
}

// EachRemoved calls f with some fields of the removed rows.
func (d Difference) EachRemoved(fields []int, f func(*vector.Batch) error) error {
	for _, deletion := range d.Removed {
		if err := d.Added.eachBatch(deletion.Run, deletion.Rows, fields, func(b *vector.Batch, _ []int32) error { return f(b) }); err != nil {
			return err
		}
	}
	return nil
}

// Each calls f with some fields of all rows.
func (v *Version) Each(fields []int, f func(*vector.Batch) error) error {
	for _, p := range v.parts {
		if err := v.eachBatch(p.Run, p.appendLive(nil, 0), fields, func(b *vector.Batch, _ []int32) error { return f(b) }); err != nil {
			return err
		}
	}
	return nil
}
