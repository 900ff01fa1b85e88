package scenario

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/tenondb/tenon/internal/scenario/broker"
	"github.com/tenondb/tenon/internal/scenario/generate"
	"github.com/tenondb/tenon/internal/scenario/report"
	"github.com/tenondb/tenon/internal/scenario/target"
	"github.com/tenondb/tenon/internal/scenario/wire"
)

const (
	// watchEvery is how often the end of a round is watched for when it has no query.
	watchEvery = time.Millisecond
	// shortestSleep keeps a high rate from sending each message in a request of its own.
	shortestSleep = 500 * time.Microsecond
)

// A stream is a run that has been set up.
type stream struct {
	target.Spec
	cluster  *broker.Cluster // nil if no topic is used
	target   target.Target   // nil if nothing is checked
	progress io.Writer
}

func (s *stream) run(ctx context.Context, r *report.Report) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	out, err := s.openOutput(ctx)
	if err != nil {
		return err
	}
	if s.Preload && s.target != nil {
		// The same seed makes the same queries again, so none has to be kept.
		if err := s.play(ctx, cancel, &pass{output: out}, new(report.Report)); err != nil {
			return err
		}
		out = nil
	}
	return s.play(ctx, cancel, &pass{output: out, checked: s.target != nil}, r)
}

// A pass goes through the stream once, to send it, to check it, or both.
type pass struct {
	*stream
	output  *output
	checked bool

	generator *generate.Generator
	checker   *checker
	recorder  report.Recorder
	start     time.Time
	// now is the last reading of the clock, and watched that of the last round to be watched.
	now, watched time.Duration
	queries      int64
}

// play runs a pass and closes its output. It calls fail, which cancels ctx, with the first error.
func (s *stream) play(ctx context.Context, fail context.CancelCauseFunc, p *pass, r *report.Report) error {
	check := func(err error) {
		if err != nil {
			fail(err)
		}
	}
	p.stream, p.generator = s, generate.New(s.Scenario, s.Shapes, s.Workload)
	p.generator.Marked = target.NeedsMarkers(s.Config)
	if p.start = time.Now(); p.checked {
		starting, cancel := context.WithTimeout(ctx, s.Timeout)
		defer cancel()
		if check(s.target.Start(starting)); !s.Preload { // a target reads a full topic while it starts
			p.start = time.Now()
		}
		p.checker = startChecker(ctx, fail, p)
	}
	defer p.showProgress()()
	check(p.rounds(ctx))
	if p.output != nil {
		check(p.output.close())
	}
	if p.checked {
		p.checker.finish()
	}
	r.Queries = p.queries
	p.recorder.Fill(r, time.Since(p.start))
	return context.Cause(ctx)
}

func (p *pass) rounds(ctx context.Context) error {
	var end *roundEnd // of the current round, once it is watched
	watch := func() (err error) {
		if end != nil {
			return nil
		}
		g := p.generator
		end, p.watched = &roundEnd{Position: target.Position{Offsets: g.Offsets(), Markers: g.Markers()}, messages: g.Sent(), due: p.due(g.Sent())}, p.now
		if p.recorder.Sent(g.Sent(), p.now); p.checked {
			err = p.checker.add(ctx, task{end: end})
		}
		return cmp.Or(err, ctx.Err())
	}
	ask := func(q *wire.Query) error {
		p.queries++
		if err := watch(); err != nil {
			return err
		}
		if p.output != nil {
			if err := p.output.query(q); err != nil {
				return err
			}
		}
		if p.checked {
			return p.checker.add(ctx, task{end, q})
		}
		return ctx.Err()
	}
	send := func(m *wire.Message) error {
		if p.output == nil {
			return nil
		}
		if err := p.pace(ctx, m.Sequence); err != nil {
			return err
		}
		return p.output.message(m)
	}
	for p.generator.More() {
		if err := p.generator.Round(send); err != nil {
			return err
		}
		if end, p.now = nil, time.Since(p.start); p.now-p.watched >= watchEvery || !p.generator.More() {
			if err := watch(); err != nil {
				return err
			}
		}
		if err := p.generator.Queries(ask); err != nil {
			return err
		}
	}
	for _, q := range p.generator.Totals() {
		if err := ask(q); err != nil {
			return err
		}
	}
	return nil
}

// due returns when the nth message should have been sent. At a fixed rate that is by the
// schedule, however far behind it the run has fallen.
func (p *pass) due(n int64) time.Duration {
	switch {
	case p.Rate > 0:
		return time.Duration(float64(max(n-1, 0)) / p.Rate * float64(time.Second))
	case p.output == nil:
		return 0
	}
	return p.now
}

// pace waits until the nth message is due.
func (p *pass) pace(ctx context.Context, n int64) error {
	due := p.due(n)
	if due <= p.now {
		return nil
	}
	if p.now = time.Since(p.start); due > p.now {
		select {
		case <-time.After(max(due-p.now, shortestSleep)):
		case <-ctx.Done():
		}
		p.now = time.Since(p.start)
	}
	return ctx.Err()
}
