package console

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/files"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// ticketLifetime is how long a download waits for the browser to ask for it, and then
// for the page to ask how it went.
const ticketLifetime = time.Minute

// A FileKind is a form in which a result can be downloaded.
type FileKind struct {
	Name, MediaType string
	newWriter       func(io.Writer, *result) (format.Writer, error)
}

var fileKinds = map[string]FileKind{
	"csv": {"result.csv", "text/csv; charset=utf-8", func(w io.Writer, r *result) (format.Writer, error) {
		return files.NewWriter(w, "csv", r.Fields, []format.Option{{Name: "header"}}, r.zone)
	}},
	"spreadsheet": {"result-spreadsheet.csv", "text/csv; charset=utf-8", func(w io.Writer, r *result) (format.Writer, error) {
		return newSpreadsheetWriter(w, r.Fields, r.zone), nil
	}},
	"parquet": {"result.parquet", "application/vnd.apache.parquet", func(w io.Writer, r *result) (format.Writer, error) {
		return files.NewWriter(w, "parquet", distinctlyNamed(r.Fields), nil, r.zone)
	}},
}

// distinctlyNamed numbers the columns that repeat a name, as those of a join often do.
func distinctlyNamed(fields []format.Field) []format.Field {
	fields, names := slices.Clone(fields), format.Names(fields)
	for i, name := range names {
		if slices.Index(names, name) == i {
			continue
		}
		for n := 1; slices.Contains(names, fields[i].Name); n++ {
			fields[i].Name = name + "_" + strconv.Itoa(n)
		}
		names[i] = fields[i].Name
	}
	return fields
}

// A Download is leave to fetch one result as a file, once. The browser does that itself,
// so as to write it straight to disk, and gives the ticket in place of a login.
type Download struct {
	FileKind
	tab     *Tab
	ticket  string
	id      int
	result  *result
	claimed atomic.Bool
	done    chan struct{}
	err     error
}

// OfferDownload returns the ticket of a new download.
func (t *Tab) OfferDownload(ctx context.Context, id int, kind string) (ticket string, err error) {
	d := &Download{FileKind: fileKinds[kind], tab: t, ticket: rand.Text(), id: id, done: make(chan struct{})}
	if d.newWriter == nil {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "there is no download as %q", kind)
	}
	err = t.useResult(ctx, id, func(_ context.Context, r *result) error {
		d.result = r
		r.downloads.Add(1)
		return nil
	})
	if err != nil {
		return "", err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.downloads[d.ticket] = d
	time.AfterFunc(ticketLifetime, func() {
		if !d.claimed.Swap(true) {
			d.finish(sqlerr.New(sqlerr.QueryCanceled, "the browser did not start the download"))
		}
	})
	return d.ticket, nil
}

func (d *Download) finish(err error) {
	d.err = err
	d.result.downloads.Add(-1)
	close(d.done)
	time.AfterFunc(ticketLifetime, func() {
		d.tab.mu.Lock()
		defer d.tab.mu.Unlock()
		delete(d.tab.downloads, d.ticket)
	})
}

func (t *Tab) download(ticket string) *Download {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.downloads[ticket]
}

func errNoDownload() error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "the download's link has been used, or is too old")
}

// Claim returns the download of a ticket, which the caller must then Send.
func (all *Tabs) Claim(ticket string) (*Download, error) {
	if t, err := all.find(func(t *Tab) bool { return t.download(ticket) != nil }); err == nil {
		if d := t.download(ticket); d != nil && !d.claimed.Swap(true) {
			return d, nil
		}
	}
	return nil, errNoDownload()
}

// AwaitDownload returns a download's failure, of which a browser tells its user nothing.
func (t *Tab) AwaitDownload(ctx context.Context, ticket string) error {
	d := t.download(ticket)
	if d == nil {
		return errNoDownload()
	}
	select {
	case <-d.done:
		return d.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Send writes the file, to a writer that gives up when the context that it was made for ends.
func (d *Download) Send(ctx context.Context, newWriter func(context.Context) io.Writer) (err error) {
	defer func() { d.finish(err) }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(d.tab.ctx, cancel)()
	out := bufio.NewWriterSize(newWriter(ctx), 64<<10)
	file, err := d.newWriter(out, d.result)
	if err != nil {
		return err
	}
	if err := d.encode(ctx, file.NewEncoder()); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	return out.Flush()
}

// encode takes the tab's turn for a batch at a time, so that a slow download holds nothing up.
func (d *Download) encode(ctx context.Context, encoder format.Encoder) error {
	var reader *spill.TapeReader
	for row := int64(0); ; {
		var b *vector.Batch
		err := d.tab.useResult(ctx, d.id, func(ctx context.Context, r *result) (err error) {
			if reader == nil {
				reader = r.Rows.NewReader()
			}
			if err = r.Reach(ctx, row+1); err == nil && row < r.Len() {
				b, _, err = reader.BatchOf(row)
			}
			return err
		})
		if err != nil {
			return err
		}
		if b == nil {
			return encoder.Flush()
		}
		full, err := encoder.Encode(b)
		if err == nil && full {
			err = encoder.Flush()
		}
		if row += int64(b.Len); err != nil {
			return err
		}
	}
}
