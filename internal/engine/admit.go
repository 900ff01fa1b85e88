package engine

import (
	"io"

	"github.com/tenondb/tenon/internal/admission"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// smallWork is the most rows that a query may expect to handle and not queue.
const smallWork = 50_000

// A turn is a statement's place among the large ones.
type turn struct {
	ticket *admission.Ticket
	// alone asks for all the memory. answered says that it is too late to run again.
	alone, answered bool
}

// admit waits for the planned query's turn.
func (a *attempt) admit() (err error) {
	if a.demand.Work <= smallWork && !a.alone {
		if a.db.long.Load() > 0 {
			parallel.NoteShortWork()
		}
		return nil
	}
	// An estimate may be far too high, so by itself it never shuts all others out.
	bytes := a.db.budget.Limit()
	if !a.alone {
		bytes = int64(min(a.demand.Bytes, float64(bytes/2)))
	}
	defer a.listed.queued.Store(false)
	a.ticket, err = a.db.queue.Enter(a.ctx, bytes, func() { a.listed.queued.Store(true) })
	return err
}

// answer is called before the statement commits or sends anything. It has built all
// that it needs by then, and a slow client must not keep others waiting.
func (t *turn) answer() {
	t.answered = true
	t.ticket.Leave()
}

// lostMemoryToOthers reports whether a failed statement might succeed alone.
func (a *attempt) lostMemoryToOthers(err error) bool {
	return err != nil && sqlerr.From(err).Code == sqlerr.OutOfMemory && !a.alone && !a.answered && a.db.queue.HadCompany(a.ticket)
}

type answeringWriter struct {
	io.Writer
	turn *turn
}

func (w answeringWriter) Write(b []byte) (int, error) {
	w.turn.answer()
	return w.Writer.Write(b)
}
