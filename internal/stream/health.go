package stream

import (
	"cmp"
	"log/slog"
	"sync"

	"github.com/tenondb/tenon/internal/engine"
)

// health is what a reader shows of itself. Its two failures pass separately: that the
// broker answers again says nothing about a batch that cannot be written.
type health struct {
	log *slog.Logger

	mu                    sync.Mutex
	ends                  offsets // never written once it is here
	ofBroker, ofLastBatch error
}

func (h *health) reading() engine.Reading {
	h.mu.Lock()
	defer h.mu.Unlock()
	return engine.Reading{Ends: h.ends, Failure: cmp.Or(h.ofBroker, h.ofLastBatch)}
}

// noteBroker takes the outcome of asking for the topic's ends.
func (h *health) noteBroker(ends offsets, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.set(&h.ofBroker, err); err == nil {
		h.ends = ends
	}
}

func (h *health) noteBatch(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.set(&h.ofLastBatch, err)
}

func (h *health) set(failure *error, err error) {
	if err != nil && *failure == nil {
		h.log.Warn("subscription is retrying", "error", err)
	} else if err == nil && *failure != nil {
		h.log.Info("subscription has recovered")
	}
	*failure = err
}
