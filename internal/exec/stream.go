package exec

import (
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/vector"
)

// A push takes one batch, which is not empty and is valid only during the call.
type push = func(*vector.Batch) error

// An operator makes one worker's step of a pipeline, given the step after it.
type operator func(next push) push

// Legs that share a stage share all after it.
type stage struct {
	operator operator
	stats    *nodeStats
}

// A leg is one source and the operators that its rows pass through.
type leg struct {
	// source is called when all earlier legs have ended, and gives the same each time.
	source func() vector.Source
	// open, unless nil, is called in its place, and gives the legs that this one stands for.
	open   func() (stream, error)
	stats  *nodeStats
	stages []*stage
	// holds are the accounts to close when it has ended.
	holds     []*memory.Account
	serial    bool // whether only one worker may run it
	scrambled bool // whether the chunks of a plan.Seek have been mixed up below it
	claimed   int  // morsels that an earlier, paused run took
}

// A stream is the rows of its legs, one leg after another. UNION ALL has a leg for
// each branch, an outer join adds one for its unmatched rows, and an operator that has
// spilled has one for each partition.
type stream []leg

func streamOf(at site, source vector.Source) stream {
	return later(at, func() vector.Source { return source })
}

func later(at site, source func() vector.Source) stream {
	return stream{{source: sync.OnceValue(source), stats: at.stats}}
}

// deferred returns a stream that is opened only when all before it have ended.
func deferred(open func() (stream, error)) stream { return stream{{open: open}} }

// inTurn returns the streams that next gives, until it has no more.
func inTurn(next func() (s stream, more bool, err error)) stream {
	return deferred(func() (stream, error) {
		s, more, err := next()
		if more {
			s = append(s, inTurn(next)...)
		}
		return s, err
	})
}

func (s stream) then(at site, op operator) stream {
	out, last := slices.Clone(s), &stage{operator: op, stats: at.stats}
	for i := range out {
		out[i].stages = append(slices.Clip(out[i].stages), last)
	}
	return out
}

// holding has accounts closed when s has ended, which may be now.
func (s stream) holding(accounts ...*memory.Account) stream {
	if len(s) == 0 {
		closeAll(accounts)
	} else {
		s[len(s)-1].holds = append(slices.Clip(s[len(s)-1].holds), accounts...)
	}
	return s
}

func closeAll(accounts []*memory.Account) {
	for _, account := range accounts {
		account.Close()
	}
}

func (s stream) scrambled() stream {
	for i := range s {
		s[i].scrambled = true
	}
	return s
}

func (s stream) isScrambled() bool {
	return slices.ContainsFunc(s, func(l leg) bool { return l.scrambled })
}

// expand returns the legs that a deferred one stands for.
func (l *leg) expand() (stream, error) {
	s, err := l.open()
	if err != nil {
		return nil, err
	}
	for i := range s {
		s[i].stages, s[i].serial = slices.Concat(s[i].stages, l.stages), s[i].serial || l.serial
	}
	return s.holding(l.holds...), nil
}

func (s stream) serially() stream {
	out := slices.Clone(s)
	for i := range out {
		out[i].serial = true
	}
	return out
}
