package pgwire

import (
	"bytes"
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tenondb/tenon/internal/format/pgbinary"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func copyFormats(columns int, formatName string) (overall byte, each []uint16) {
	if formatName == "binary" || formatName == "parquet" {
		overall = pgproto3.BinaryFormat
	}
	return overall, slices.Repeat([]uint16{uint16(overall)}, columns)
}

func (r *receiver) BeginCopyOut(columns int, formatName string) {
	overall, each := copyFormats(columns, formatName)
	r.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
	r.copyOut = &copyWriter{stream: &r.stream, rowEnd: lineEnd}
	switch formatName {
	case "csv":
		r.copyOut.rowEnd = recordEnd
	case "binary":
		r.copyOut.rowEnd = pgbinary.RowEnd
	case "parquet":
		r.copyOut.rowEnd = func(data []byte) int { return min(len(data), flushBytes) }
	}
}

func (r *receiver) CopyOut() io.Writer { return r.copyOut }

// A copyWriter sends each row as a message, which some clients rely on.
type copyWriter struct {
	*stream
	rowEnd func(data []byte) int
}

func (w *copyWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		end := w.rowEnd(rest)
		w.out = append(be.AppendUint32(append(w.out, 'd'), uint32(end+4)), rest[:end]...)
		if err := w.flushIfFull(); err != nil {
			return 0, err
		}
		rest = rest[end:]
	}
	return len(data), nil
}

func lineEnd(data []byte) int {
	if at := bytes.IndexByte(data, '\n'); at >= 0 {
		return at + 1
	}
	return len(data)
}

// recordEnd passes over the line ends inside quotes. With other quotes than the
// usual ones, it only cuts the same bytes into other messages.
func recordEnd(data []byte) (end int) {
	for quotes := 0; end == 0 || quotes%2 == 1 && end < len(data); {
		line := data[end:][:lineEnd(data[end:])]
		end, quotes = end+len(line), quotes+bytes.Count(line, []byte(`"`))
	}
	return end
}

func (r *receiver) CopyIn(columns int, formatName string) (io.Reader, error) {
	r.watch.pause()
	overall, each := copyFormats(columns, formatName)
	r.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return &copyReader{conn: r.conn}, r.flush()
}

type copyReader struct {
	*conn
	data []byte
}

func (r *copyReader) Read(dst []byte) (int, error) {
	for len(r.data) == 0 {
		kind, body, err := r.receive(r.messageLimit())
		switch {
		case err != nil:
			return 0, errGone // not io.EOF, which would pass a part for the whole
		case kind == 'd':
			r.data = body
		case kind == 'c':
			r.watch.resume()
			return 0, io.EOF
		case kind == 'f':
			return 0, sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin failed: %s", bytes.TrimRight(body, "\x00"))
		case kind != 'H' && kind != 'S':
			return 0, r.breakWith(violation("unexpected message type %d during COPY from stdin", kind))
		}
	}
	n := copy(dst, r.data)
	r.data = r.data[n:]
	return n, nil
}
