package console

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/parse"
)

const (
	// maxResults is how many result sets of one script are kept: its last.
	maxResults = 20
	// A script's last statement runs on past its first page for so many rows, or so long.
	// Most results are then whole, and hold no snapshot.
	aheadRows = 20_000
	aheadTime = 100 * time.Millisecond
)

// An Outcome is what one statement of a script came to.
type Outcome struct {
	// From and To are its place in the script, in UTF-16 units.
	From         int      `json:"from"`
	To           int      `json:"to"`
	Tag          string   `json:"tag"`
	Milliseconds float64  `json:"milliseconds"`
	Result       *Result  `json:"result,omitempty"`
	Failure      *Failure `json:"failure,omitempty"`
}

// A State is where a tab's session stands.
type State struct {
	// Transaction is "none", "open" or "failed".
	Transaction string `json:"transaction"`
	// Fresh says that a new session would be no different.
	Fresh bool `json:"fresh"`
}

// A Run is the reply to a script.
type Run struct {
	Outcomes []Outcome `json:"outcomes"`
	// Skipped counts the statements after a failure.
	Skipped int `json:"skipped"`
	// Secret says that the script is to be kept out of the history.
	Secret bool  `json:"secret"`
	State  State `json:"state"`
}

// Run runs a script as the shell does: each statement is a transaction unless it is
// inside BEGIN, and the first failure ends it. The results of the last script go.
func (t *Tab) Run(ctx context.Context, script string) (Run, error) {
	run := Run{Outcomes: []Outcome{}, Secret: parse.MayHoldPassword(script)}
	err := t.use(ctx, func(ctx context.Context) error {
		t.dropResults()
		pieces := parse.Split(script)
		var kept []int // the outcomes that have a result
		counted, units := 0, 0
		for i, piece := range pieces {
			units, counted = units+unitsIn(script[counted:piece.Offset]), piece.Offset
			outcome, err := t.runStatement(ctx, piece.SQL, i == len(pieces)-1)
			outcome.From, outcome.To = units, units+unitsIn(strings.TrimSpace(piece.SQL))
			if err != nil {
				outcome.Failure, run.Skipped = t.failureIn(script, piece.Offset, err), len(pieces)-i-1
			}
			if run.Outcomes = append(run.Outcomes, outcome); err != nil {
				break
			}
			if outcome.Result != nil {
				kept = append(kept, i)
			}
			if len(kept) > maxResults {
				t.drop(run.Outcomes[kept[0]].Result.ID)
				run.Outcomes[kept[0]].Result, kept = nil, kept[1:]
			}
		}
		run.State = t.state()
		return nil
	})
	return run, err
}

// runStatement lets only the last statement wait with rows yet to come, as those
// after any other must not run if it is going to fail.
func (t *Tab) runStatement(ctx context.Context, sql string, last bool) (outcome Outcome, err error) {
	started := time.Now()
	r := &result{Scroll: t.session.OpenScroll(sql), zone: t.session.Zone()}
	if last {
		err = r.readAhead(ctx)
	} else {
		err = r.Reach(ctx, math.MaxInt64)
	}
	outcome.Tag, outcome.Milliseconds = r.Tag, time.Since(started).Seconds()*1000
	t.configured = t.configured || slices.Contains([]string{"SET", "PREPARE", "DECLARE CURSOR"}, r.Tag)
	if err != nil || r.Rows == nil {
		r.Close()
		return outcome, err
	}
	t.lastResult++
	t.results[t.lastResult] = r
	outcome.Result = &Result{ID: t.lastResult, Columns: columnsOf(r.Fields)}
	outcome.Result.First, err = r.page(ctx, 0, pageRows)
	return outcome, err
}

func (r *result) readAhead(ctx context.Context) error {
	err := r.Reach(ctx, pageRows+1)
	for until := time.Now().Add(aheadTime); err == nil && !r.Whole() && r.Len() < aheadRows && time.Now().Before(until); {
		err = r.Reach(ctx, r.Len()+1)
	}
	return err
}

var transactionStates = map[engine.Status]string{engine.Idle: "none", engine.InBlock: "open", engine.Failed: "failed"}

func (t *Tab) state() State {
	status := t.session.Status()
	fresh := status == engine.Idle && !t.configured && !slices.ContainsFunc(t.session.Relations(), (*catalog.Relation).Temporary)
	return State{transactionStates[status], fresh}
}
