package engine

import (
	"cmp"
	"context"
	"io"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A Copier is a Receiver whose client takes part in COPY. The format is as the
// statement names it, and empty for text.
type Copier interface {
	// BeginCopyOut comes before CopyOut.
	BeginCopyOut(columns int, formatName string)
	// CopyIn asks for the data of COPY FROM STDIN.
	CopyIn(columns int, formatName string) (io.Reader, error)
}

// copyIn takes all the client's data before it starts on the table, so that a slow
// client holds no lock, and a statement that loses a race can run again.
func (s *Session) copyIn(ctx context.Context, st *statement, out Receiver) (tag string, err error) {
	copier, ok := out.(Copier)
	open := s.db.options.Files.Open
	if !ok || open == nil {
		return "", sqlerr.Unsupported("COPY FROM STDIN through this interface").WithHint("Name a file.")
	}
	request, err := s.copyRequest(ctx, st.tree)
	if err != nil {
		return "", err
	}
	stream, err := copier.CopyIn(len(request.Target), request.Format)
	if err != nil {
		return "", err
	}
	account := s.db.budget.Child()
	defer account.Close()
	data, err := readAll(ctx, stream, account)
	if err != nil {
		return "", err
	}
	input := func(r format.Request) (format.Table, error) {
		r.Data = data
		return open(ctx, r)
	}
	return s.transact(ctx, &statement{tree: st.tree, input: input, running: st.running}, out)
}

func readAll(ctx context.Context, stream io.Reader, account *memory.Account) (data []byte, err error) {
	const step = 64 << 10
	for err == nil {
		held, n := len(data), 0
		data = memory.Extend(account, data, held+step)
		n, err = stream.Read(data[held:])
		data, err = data[:held+n], cmp.Or(err, ctx.Err(), account.Err())
	}
	if err == io.EOF {
		return data, nil
	}
	return nil, err
}

func (a *attempt) copyTo(s *bind.CopyTo, out Receiver) (rows int64, err error) {
	files := a.db.options.Files
	fill := func(w format.Writer) (err error) {
		rows, err = a.execute(s.Query, exec.WriteTo(w))
		return err
	}
	switch {
	case s.Path != "" && files.Write != nil:
		err = files.Write(a.ctx, format.Output{
			Path: s.Path, Format: s.Format, Fields: s.Query.Fields, Options: s.Options, Partition: s.Partition, Zone: a.env.Zone, TempDir: a.db.options.TempDir,
		}, fill)
		return rows, err
	case s.Path != "" || files.NewWriter == nil:
		return 0, noFileAccess()
	}
	if copier, ok := out.(Copier); ok {
		a.answered = true // the client is told now, and the queue at the first write
		copier.BeginCopyOut(len(s.Query.Fields), s.Format)
	}
	w, err := files.NewWriter(answeringWriter{out.CopyOut(), &a.turn}, s.Format, s.Query.Fields, s.Options, a.env.Zone)
	if err != nil {
		return 0, err
	}
	if err := fill(w); err != nil {
		return 0, err
	}
	return rows, w.Close()
}
