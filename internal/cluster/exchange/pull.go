package exchange

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/tenondb/tenon/internal/cluster/wire"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/exec/scan"
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A ticket asks for one reader's rows of an exchange.
type ticket struct {
	From offerKey
	// Order, unless nil, is that of a job to open, whose own rows are wanted.
	Order []byte
	// Exchange is otherwise its place among the Gather's Remote nodes.
	Exchange int
	Reader   int
	Filters  []filter
	// Declines says that the reader wants no rows, so that none waits for its filters.
	Declines bool
}

// A filter is a runtime filter on a column of an exchange.
type filter struct {
	Column int
	join.PortableFilter
}

// smallFilter is the size up to which a filter is always worth sending.
const smallFilter = 64 << 10

// filtersOf returns those of a request that cost less to send on each of so many pulls than the rows do.
func filtersOf(r exec.Request, pulls int) (filters []filter) {
	for _, f := range r.Filters {
		if p, ok := f.Portable(int(min(max(r.Exchange.Bytes/float64(pulls), smallFilter), 1<<30))); ok {
			filters = append(filters, filter{Column: f.Column, PortableFilter: p})
		}
	}
	return filters
}

func keyFilters(filters []filter) (keys []scan.KeyFilter) {
	for _, f := range filters {
		keys = append(keys, scan.KeyFilter{Column: f.Column, Filter: f.Filter()})
	}
	return keys
}

// unite returns filters that pass whatever any reader's do.
func unite(readers [][]filter) (united []filter) {
	if len(readers) == 1 {
		return readers[0]
	}
	for i, first := range readers[0] {
		var sets []*hashtable.KeySet
		for _, filters := range readers {
			if i < len(filters) && filters[i].Column == first.Column && filters[i].Set != nil {
				sets = append(sets, filters[i].Set)
			}
		}
		if len(sets) == len(readers) {
			united = append(united, filter{Column: first.Column, PortableFilter: join.PortableFilter{Set: hashtable.Union(sets)}})
		}
	}
	return united
}

// An offerKey names what a node has for a job: as its broker, or as a data node.
type offerKey struct {
	Job    string
	Broker bool
}

// An offer is where a job's rows are pulled from. A pull may come before the job does.
type offer struct {
	ready chan struct{}
	// These are set before it is ready.
	supplier supplier
	// users counts who holds it, under Service.mu. It is then ended by whoever is last.
	users int
	end   func()
}

// A supplier has the rows of a job's exchanges.
type supplier interface {
	// supply starts on the rows for a ticket, and returns a way to wait for them.
	supply(t ticket) waitForRows
}

type waitForRows func(context.Context) (nextBatch, []types.Type, error)

func noSuchExchange() error {
	return sqlerr.New(sqlerr.ProtocolViolation, "a node has asked for rows that its job does not have")
}

// hold returns an offer, whose rows last until release.
func (s *Service) hold(key offerKey) (o *offer, release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.offers[key] == nil {
		s.offers[key] = &offer{ready: make(chan struct{})}
	}
	o = s.offers[key]
	o.users++
	return o, func() {
		s.mu.Lock()
		o.users--
		last := o.users == 0
		if last {
			delete(s.offers, key)
		}
		s.mu.Unlock()
		if last && o.end != nil {
			o.end()
		}
	}
}

// publish lets other nodes pull from a supplier. Once it is withdrawn and no pull is left, end is called.
func (s *Service) publish(key offerKey, from supplier, end func()) (withdraw func()) {
	o, release := s.hold(key)
	o.supplier, o.end = from, end
	close(o.ready)
	return release
}

// await returns the supplier of a job once it is there.
func (s *Service) await(ctx context.Context, key offerKey) (_ supplier, release func(), _ error) {
	o, release := s.hold(key)
	select {
	case <-o.ready:
		return o.supplier, release, nil
	case <-ctx.Done():
		return nil, release, ctx.Err()
	}
}

func (s *Service) serveRows(ctx context.Context, request []byte, out flight.DataStreamWriter) error {
	t, err := wire.Decode[ticket](request, nil)
	if err != nil {
		return sqlerr.New(sqlerr.ProtocolViolation, `node "%s" is of another build than its peer, and cannot read its request`, s.config.Name)
	}
	if t.Order != nil {
		return s.serveJob(ctx, t, out)
	}
	from, release, err := s.await(ctx, t.From)
	defer release()
	if err != nil {
		return err
	}
	wait := from.supply(t)
	if t.Declines {
		return nil
	}
	next, columns, err := wait(ctx)
	if err != nil {
		return err
	}
	return sendRows(out, next, columns, t.Filters)
}

func sendRows(out flight.DataStreamWriter, next nextBatch, columns []types.Type, filters []filter) error {
	w := newBatchWriter(out, columns)
	sieve := (&scan.Filters{Keys: keyFilters(filters)}).NewSieve(func(scan.KeyFilter) bool { return true })
	if err := each(next, func(b *vector.Batch) error { return w.write(sieve.Sift(b)) }); err != nil {
		return err
	}
	return w.Close()
}

// pull asks a peer for rows, and returns a way to read them.
func (s *Service) pull(ctx context.Context, peer Peer, t []byte, r exec.Request) (*batchReader, error) {
	replies, err := call(ctx, s, peer, func(ctx context.Context, c flight.FlightServiceClient) (replyStream[flight.FlightData], error) {
		return c.DoGet(ctx, &flight.Ticket{Ticket: t})
	})
	return &batchReader{replies: replies, columns: plan.Types(r.Exchange.Columns()), moved: r.Moved, onMessage: func() {}}, err
}

// A nextBatch returns nil after the last.
type nextBatch = func() (*vector.Batch, error)

func batchesOf(rows *spill.Spool) nextBatch {
	return (&spill.Cursor{Reader: rows.Source().NewReader()}).Next
}

func each(next nextBatch, f func(*vector.Batch) error) error {
	for {
		b, err := next()
		if b != nil {
			err = f(b)
		}
		if b == nil || err != nil {
			return err
		}
	}
}

// arrivals is a vector.Source with a morsel for each node that sends.
type arrivals struct {
	senders []nextBatch
	claimed atomic.Int64
}

func (a *arrivals) Morsels() int { return len(a.senders) }

func (a *arrivals) NewReader() vector.Reader { return &arrivalReader{arrivals: a} }

type arrivalReader struct {
	*arrivals
	next nextBatch
}

func (r *arrivalReader) Claim() (int, error) {
	morsel := int(r.claimed.Add(1) - 1)
	if morsel >= len(r.senders) {
		return -1, nil
	}
	r.next = r.senders[morsel]
	return morsel, nil
}

func (r *arrivalReader) Next() (*vector.Batch, error) { return r.next() }

// exchangeAt returns the exchange that a ticket names, or nil.
func exchangeAt(remote []plan.Node, place int, kinds ...plan.ExchangeKind) *plan.Exchange {
	if place < 0 || place >= len(remote) {
		return nil
	}
	return asExchange(remote[place], kinds...)
}

// asExchange returns nil unless a node is an exchange of one of the kinds.
func asExchange(node plan.Node, kinds ...plan.ExchangeKind) *plan.Exchange {
	if n, ok := node.(*plan.Exchange); ok && slices.Contains(kinds, n.Kind) {
		return n
	}
	return nil
}
