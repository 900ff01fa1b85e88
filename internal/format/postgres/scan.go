package postgres

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/pgbinary"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// A morsel is long, as one that is loaded into a table becomes a segment.
const (
	morselRows  = 64 * vector.BatchSize
	morselBytes = 16 << 20
)

type morsel struct {
	data          []byte
	number, first int // its own, and that of its first row
	rows          int
}

// A scan receives one COPY on a goroutine of its own, while workers decode its morsels.
type scan struct {
	table  *table
	fields []format.Field
	ctx    context.Context
	stop   func()

	filling morsel
	begun   bool
	full    chan morsel
	spare   chan []byte
	failure error // set before full is closed
	read    atomic.Int64
}

func startScan(ctx context.Context, t *table, fields []format.Field, receive func(context.Context, *scan) error) *scan {
	ctx, cancel := context.WithCancel(ctx)
	s := &scan{table: t, fields: fields, ctx: ctx, filling: morsel{first: 1}, full: make(chan morsel, 1), spare: make(chan []byte, 2)}
	var receiving sync.WaitGroup
	s.stop = func() {
		cancel()
		receiving.Wait()
	}
	receiving.Go(func() {
		defer close(s.full)
		if s.failure = receive(ctx, s); s.failure == nil && s.filling.rows > 0 {
			s.failure = s.handOn()
		}
	})
	return s
}

// Write takes one message of the COPY, which is one row.
func (s *scan) Write(message []byte) (_ int, err error) {
	row, m := message, &s.filling
	if !s.begun {
		if row, err = pgbinary.CutHeader(row); err != nil {
			return 0, err
		}
		s.begun = true
	}
	if len(row) == 0 || pgbinary.IsClosing(row) {
		return len(message), nil
	}
	if m.data, m.rows = append(m.data, row...), m.rows+1; m.rows == morselRows || len(m.data) >= morselBytes {
		err = s.handOn()
	}
	return len(message), err
}

func (s *scan) handOn() error {
	last := s.filling
	select {
	case s.full <- last:
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
	s.filling = morsel{number: last.number + 1, first: last.first + last.rows}
	select {
	case s.filling.data = <-s.spare:
	default:
		s.filling.data = make([]byte, 0, min(len(last.data), morselBytes)*9/8)
	}
	return nil
}

// Morsels cannot know, and a worker with none to claim only waits.
func (s *scan) Morsels() int { return math.MaxInt16 }

func (s *scan) Progress() float64 { return min(float64(s.read.Load())/s.table.Stats().Rows(), 1) }

func (s *scan) Close() error {
	s.stop()
	return nil
}

func (s *scan) NewReader() vector.Reader {
	return &reader{scan: s, decoder: pgbinary.NewDecoder(s.fields)}
}

type reader struct {
	*scan
	decoder *pgbinary.Decoder
	buffer  []byte
	rest    morsel
}

func (r *reader) Claim() (int, error) {
	if r.buffer != nil {
		select {
		case r.spare <- r.buffer[:0]:
		default:
		}
	}
	var more bool
	r.rest, more = <-r.full
	if r.buffer = r.rest.data; !more {
		return -1, r.failure
	}
	return r.rest.number, nil
}

func (r *reader) Next() (*vector.Batch, error) {
	m := &r.rest
	if m.rows == 0 {
		if len(m.data) > 0 {
			return nil, sqlerr.New(sqlerr.ProtocolViolation, "%s does not come one row to a message", r.table.Name())
		}
		return nil, nil
	}
	batch, rest, err := r.decoder.Decode(m.data, min(m.rows, vector.BatchSize), m.first)
	if err != nil {
		cause := sqlerr.From(err)
		cause.Message = r.table.Name() + ": " + cause.Message
		return nil, cause
	}
	m.data, m.first, m.rows = rest, m.first+batch.Len, m.rows-batch.Len
	r.read.Add(int64(batch.Len))
	return batch, nil
}
