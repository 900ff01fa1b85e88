package pgwire

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	p "github.com/jackc/pgx/v5/pgproto3"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/files"
	"github.com/tenondb/tenon/internal/password"
)

// A playedSocket gives what a client sent, and keeps the answer.
type playedSocket struct {
	net.Conn
	sent   io.Reader
	answer bytes.Buffer
}

func (s *playedSocket) Read(b []byte) (int, error) {
	n, _ := s.sent.Read(b)
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}
func (s *playedSocket) Write(b []byte) (int, error)    { return s.answer.Write(b) }
func (*playedSocket) Close() error                     { return nil }
func (*playedSocket) RemoteAddr() net.Addr             { return nil }
func (*playedSocket) SetDeadline(time.Time) error      { return nil }
func (*playedSocket) SetReadDeadline(time.Time) error  { return nil }
func (*playedSocket) SetWriteDeadline(time.Time) error { return nil }

type messages = []p.FrontendMessage

func encode(list ...p.FrontendMessage) (data []byte) {
	for _, m := range list {
		data, _ = m.Encode(data)
	}
	return data
}

var hello = encode(&p.StartupMessage{ProtocolVersion: p.ProtocolVersion30, Parameters: map[string]string{"user": "tenon"}})

// play serves one connection, and returns a word for each message after the first ReadyForQuery.
func play(ctx context.Context, sent []byte) string {
	db := engine.New(engine.Options{Memory: 64 << 20, Files: engine.Files{NewWriter: files.NewWriter, Open: openNoFile}})
	defer db.Close() //nolint:errcheck // it is in memory
	s := &server{db: db, conns: map[uint32]*conn{}, Options: Options{Database: "tenon", Users: anyone{}, MaxConnections: 1, Log: slog.New(slog.DiscardHandler)}}
	// The watch would take the end of what was sent for a hang-up.
	socket := &playedSocket{sent: bytes.NewReader(slices.Concat(sent, bytes.Repeat(encode(&p.Flush{}), readBytes)))}
	s.newConn(ctx, socket).serve()
	var words []string
	started := false
	for client := p.NewFrontend(&socket.answer, nil); ; {
		m, err := client.Receive()
		if err != nil {
			return strings.Join(words, " ")
		}
		if _, ready := m.(*p.ReadyForQuery); ready && !started {
			words, started = nil, true
		} else {
			words = append(words, word(m))
		}
	}
}

func openNoFile(ctx context.Context, request format.Request) (format.Table, error) {
	request.Paths = nil
	if request.Target == nil {
		return nil, violation("no files here")
	}
	return files.Open(ctx, request)
}

func word(message p.BackendMessage) string {
	switch m := message.(type) {
	case *p.ReadyForQuery:
		return "ready:" + string(m.TxStatus)
	case *p.ErrorResponse:
		return strings.TrimSuffix(fmt.Sprintf("%s:%s@%d", m.Severity, m.Code, m.Position), "@0")
	case *p.CommandComplete:
		return "<" + string(m.CommandTag) + ">"
	case *p.DataRow:
		return string(bytes.Join(m.Values, []byte(",")))
	case *p.CopyData:
		return fmt.Sprintf("%q", m.Data)
	case *p.ParameterDescription:
		return fmt.Sprint(m.ParameterOIDs)
	case *p.ParameterStatus:
		return m.Name + "=" + m.Value
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", message), "*pgproto3.")
}

func query(sql string) *p.Query { return &p.Query{String: sql} }

func extended(sql string, rows uint32) messages {
	return messages{&p.Parse{Query: sql}, &p.Bind{}, &p.Execute{MaxRows: rows}}
}

const bound = "ParseComplete BindComplete "

var (
	create  = query("CREATE TABLE t (a int PRIMARY KEY, b text)")
	count   = query("SELECT count(*) FROM t")
	endTurn = &p.Sync{}
)

var conversations = []struct {
	name string
	sent messages
	want string
}{
	{"empty", slices.Concat(messages{query(" ; -- x")}, extended("", 0), messages{endTurn}), "EmptyQueryResponse ready:I " + bound + "EmptyQueryResponse ready:I"},
	{"a position counts characters", messages{query("SELECT 'é'; SELECT nothing")}, "RowDescription é <SELECT 1> ERROR:42703@20 ready:I"},
	{"a script is a transaction", messages{create, query("INSERT INTO t VALUES (1); COMMIT; INSERT INTO t VALUES (2); SELECT 1/0"), count},
		"<CREATE TABLE> ready:I <INSERT 0 1> <COMMIT> <INSERT 0 1> ERROR:22012@69 ready:I RowDescription 1 <SELECT 1> ready:I"},
	{"so is a pipeline", slices.Concat(messages{create}, extended("INSERT INTO t VALUES (1)", 0), extended("INSERT INTO t VALUES (1)", 0), extended("SELECT 1", 0), messages{endTurn, count}),
		"<CREATE TABLE> ready:I " + bound + "<INSERT 0 1> " + bound + "ERROR:23505 ready:I RowDescription 0 <SELECT 1> ready:I"},
	{"status", messages{query("SET TIME ZONE 'Asia/Tokyo'"), query("SET application_name = a; BEGIN"), &p.Bind{PreparedStatement: "none"}, endTurn, query("SELECT 1"), query("COMMIT")},
		"<SET> TimeZone=Asia/Tokyo ready:I <SET> <BEGIN> application_name=a ready:T ERROR:26000 ready:E ERROR:25P02 ready:E <ROLLBACK> application_name= ready:I"},
	{"parameters", messages{
		&p.Parse{Name: "s", Query: "SELECT $1 + 1, $2, $3 LIMIT $4", ParameterOIDs: []uint32{0, 1700}}, &p.Describe{ObjectType: 'S', Name: "s"},
		&p.Bind{PreparedStatement: "s", Parameters: [][]byte{{0, 0, 0, 6}, []byte("1.50"), {}, nil}, ParameterFormatCodes: []int16{1, 0, 0, 0}}, &p.Execute{}, endTurn,
		&p.Bind{PreparedStatement: "s"}, endTurn, &p.Parse{Name: "s"}, endTurn, query("DEALLOCATE s"), &p.Close{ObjectType: 'S', Name: "s"}, endTurn,
	}, "ParseComplete [23 1700 25 20] RowDescription BindComplete 7,1.50, <SELECT 1> ready:I ERROR:08P01 ready:I ERROR:42P05 ready:I <DEALLOCATE> ready:I CloseComplete ready:I"},
	{"a portal suspends while others run", messages{
		query("BEGIN"), &p.Parse{Query: "SELECT generate_series(1, 3)"}, &p.Bind{DestinationPortal: "c"}, &p.Execute{Portal: "c", MaxRows: 2}, endTurn,
		query("SELECT 9"), &p.Execute{Portal: "c", MaxRows: 2}, &p.Execute{Portal: "c"}, endTurn, query("COMMIT; BEGIN"), &p.Execute{Portal: "c"}, endTurn,
	}, "<BEGIN> ready:T " + bound + "1 2 PortalSuspended ready:T RowDescription 9 <SELECT 1> ready:T 3 <SELECT 1> <SELECT 0> ready:T <COMMIT> <BEGIN> ready:T ERROR:34000 ready:E"},
	{"Sync ends an endless portal", append(extended("SELECT * FROM generate_series(1, 1000000000000)", 1), endTurn, &p.Execute{}, endTurn),
		bound + "1 PortalSuspended ready:I ERROR:34000 ready:I"},
	{"copy", messages{
		create, query("COPY t FROM STDIN"), &p.CopyData{Data: []byte("1\tx\\n")}, endTurn, &p.CopyData{Data: []byte("y\n2\t\\N\n\\.\n")}, &p.CopyDone{},
		query("COPY t TO STDOUT (FORMAT csv)"),
	}, `<CREATE TABLE> ready:I CopyInResponse <COPY 2> ready:I CopyOutResponse "1,\"x\ny\"\n" "2,\n" CopyDone <COPY 2> ready:I`},
	{"a failed copy adds nothing", messages{
		create, query("COPY t FROM STDIN"), &p.CopyData{Data: []byte("1\tx\n")}, &p.CopyFail{Message: "no"}, &p.CopyDone{},
		query("COPY t (a) FROM STDIN"), &p.CopyData{Data: []byte("1\nx\n")}, &p.CopyDone{}, query("COPY t FROM STDIN"), &p.CopyDone{}, query("COPY u FROM STDIN"), count,
	}, "<CREATE TABLE> ready:I CopyInResponse ERROR:57014 ready:I CopyInResponse ERROR:22P02 ready:I CopyInResponse <COPY 0> ready:I ERROR:42P01@6 ready:I RowDescription 0 <SELECT 1> ready:I"},
	{"settings that are not honoured", messages{query("SET bytea_output = escape"), query("SET client_encoding = LATIN1"), query("SET extra_float_digits = 0"), query("DISCARD ALL")},
		"ERROR:22023 ready:I ERROR:22023 ready:I ERROR:22023 ready:I <DISCARD ALL> ready:I"},
	{"a timeout", messages{query("SET statement_timeout = 5"), query("SELECT count(*) FROM generate_series(1, 1000000000000) n WHERE n % 7 = 9")}, "<SET> ready:I ERROR:57014 ready:I"},
}

func TestConversations(t *testing.T) {
	for _, c := range conversations {
		if got := play(t.Context(), slices.Concat(hello, encode(c.sent...))); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestBadMessagesEndTheConnection(t *testing.T) {
	for sent, want := range map[string]string{
		string(hello) + "Q\x7f\x00\x00\x00": "FATAL:54000", string(hello) + "Q\x00\x00\x00\x03": "FATAL:08P01",
		string(hello) + "?\x00\x00\x00\x04": "FATAL:08P01", string(hello) + "B\x00\x00\x00\x05x": "FATAL:08P01",
		"GET / HTTP/1.1\r\n": "FATAL:54000", "\x00\x00\x00\x08\x00\x02\x00\x00": "FATAL:0A000",
	} {
		if got := play(t.Context(), []byte(sent)); got != want {
			t.Errorf("%q: got %s", sent, got)
		}
	}
}

func FuzzConnection(f *testing.F) {
	for _, c := range conversations {
		f.Add(slices.Concat(hello, encode(c.sent...)))
	}
	f.Fuzz(func(t *testing.T, sent []byte) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond) // a query may be endless
		defer cancel()
		if got := play(ctx, sent); strings.Contains(got, ":XX000") {
			t.Error(got)
		}
	})
}

func FuzzOptions(f *testing.F) {
	f.Add(`-c a=b\ c --d-e=\\`)
	f.Fuzz(func(t *testing.T, options string) {
		if settings, _ := parseOptions(options); len(settings) > strings.Count(options, "=") {
			t.Errorf("got %q", settings)
		}
	})
}

type anyone struct{}

func (anyone) Verifier(string) (*password.Verifier, bool) { return nil, true }

func (anyone) HasPasswords() bool { return false }
