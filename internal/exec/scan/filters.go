// Package scan owns reading a table's segments: skipping blocks, and filtering
// rows before their values are decoded.
package scan

import (
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/vector"
)

// Filters are those that joins hand down to one scan. More may be added between
// runs of its pipeline, never during one.
type Filters struct {
	Keys []KeyFilter
	// Survivors, unless nil, are the only rows to read. They meet the scan's conditions, and
	// if Thinned, some filters that are no longer among Keys.
	Survivors Survivors
	Thinned   bool
}

// Thins reports whether the scan may leave out rows that meet its conditions.
func (f *Filters) Thins() bool { return f.Thinned || len(f.Keys) > 0 }

// A KeyFilter drops the rows whose column cannot match a join's build side.
type KeyFilter struct {
	Column int // among those scanned
	*join.Filter
	// Lookup may be nil. With one, the Filter may be empty.
	Lookup *Lookup
}

// A trial lets one worker switch off a filter that removes little.
type trial struct {
	KeyFilter
	tested, passed int
	rest           int // batches left to skip
}

const (
	trialRows   = 8 * vector.BatchSize
	restBatches = 256
)

// due reports whether to use the filter on the next batch.
func (t *trial) due() bool {
	t.rest = max(t.rest-1, 0)
	return t.rest == 0
}

func (t *trial) record(tested, passed int) {
	t.tested, t.passed = t.tested+tested, t.passed+passed
	if t.tested >= trialRows {
		if t.passed > t.tested*3/4 {
			t.rest = restBatches
		}
		t.tested, t.passed = 0, 0
	}
}

// A Sieve applies KeyFilters to decoded batches, for one worker.
type Sieve struct {
	trials    []trial
	scratch   []join.FilterScratch
	selectors []vector.Selector
}

// NewSieve returns a sieve of the filters that wanted picks.
func (f *Filters) NewSieve(wanted func(KeyFilter) bool) *Sieve {
	// One that only searches a bitmap index has nothing to test a value by.
	s := &Sieve{trials: f.trials(func(key KeyFilter) bool { return (key.Set != nil || key.HasBloom()) && wanted(key) })}
	s.scratch, s.selectors = make([]join.FilterScratch, len(s.trials)), make([]vector.Selector, len(s.trials))
	return s
}

func (f *Filters) trials(wanted func(KeyFilter) bool) (trials []trial) {
	for _, key := range f.Keys {
		if wanted(key) {
			trials = append(trials, trial{KeyFilter: key})
		}
	}
	return trials
}

// Sift returns the rows of b that pass, which may be none.
func (s *Sieve) Sift(b *vector.Batch) *vector.Batch {
	for i := range s.trials {
		if t := &s.trials[i]; b.Len > 0 && t.due() {
			rows := t.Select(b.Columns[t.Column], &s.scratch[i])
			t.record(b.Len, len(rows))
			b = s.selectors[i].Keep(b, rows)
		}
	}
	return b
}
