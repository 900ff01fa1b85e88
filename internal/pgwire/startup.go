package pgwire

import (
	"cmp"
	"crypto/tls"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	// startupTime and startupBytes bound what a client can ask before it is known.
	startupTime  = time.Minute
	startupBytes = 10_000

	// The codes that stand in place of a version.
	cancelCode = 80877102
	tlsCode    = 80877103
	gssCode    = 80877104

	extensionPrefix = "_pq_."
)

// fixedSettings are told to a client once.
var fixedSettings = []string{
	"server_version", "server_encoding", "client_encoding", "DateStyle", "IntervalStyle", "integer_datetimes",
	"standard_conforming_strings",
}

// start takes a connection as far as its first ReadyForQuery.
func (c *conn) start() error {
	m, err := c.receiveStartup()
	if err != nil {
		return err
	}
	user := m.Parameters["user"]
	if user == "" {
		return sqlerr.New(sqlerr.InvalidAuthorization, "no user name specified in startup packet")
	}
	if err := c.authenticate(user); err != nil {
		return err
	}
	if name := cmp.Or(m.Parameters["database"], user); name != c.server.Database {
		return sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, name).WithHint(`The one database is "%s".`, c.server.Database)
	}
	secretBytes := 4
	if m.ProtocolVersion >= pgproto3.ProtocolVersion32 {
		secretBytes = 32
	}
	if err := c.server.admit(c, secretBytes); err != nil {
		return err
	}
	c.session = c.server.db.NewSessionFor(user)
	if err := c.configure(m.Parameters); err != nil {
		return err
	}
	c.session.Serve(&engine.Backend{PID: int64(c.id), Cancel: c.watch.interrupt, Terminate: c.terminate})
	c.send(&pgproto3.AuthenticationOk{})
	for _, name := range fixedSettings {
		c.send(&pgproto3.ParameterStatus{Name: name, Value: c.session.Setting(strings.ToLower(name))})
	}
	c.send(&pgproto3.ParameterStatus{Name: "session_authorization", Value: user})
	c.send(&pgproto3.ParameterStatus{Name: "is_superuser", Value: map[bool]string{true: "on", false: "off"}[c.session.IsSuperuser()]})
	c.send(&pgproto3.ParameterStatus{Name: "in_hot_standby", Value: "off"})
	c.send(&pgproto3.BackendKeyData{ProcessID: c.id, SecretKey: c.secret})
	c.ready()
	_ = c.socket.SetWriteDeadline(time.Time{})
	c.watch.clearDeadline()
	return nil
}

// receiveStartup deals with the requests that may come before the start-up message.
func (c *conn) receiveStartup() (*pgproto3.StartupMessage, error) {
	asked := map[uint32]bool{}
	for {
		body, err := c.receiveBody(startupBytes)
		if err != nil {
			return nil, err
		}
		if len(body) < 4 || asked[be.Uint32(body)] {
			return nil, violation("invalid startup packet")
		}
		code := be.Uint32(body)
		switch asked[code] = true; code {
		case cancelCode:
			var m pgproto3.CancelRequest
			if m.Decode(body) == nil {
				c.server.cancel(m.ProcessID, m.SecretKey)
			}
			return nil, io.EOF
		case tlsCode, gssCode:
			if err := c.answerEncryption(code == tlsCode && c.server.TLS != nil); err != nil {
				return nil, err
			}
		default:
			return c.negotiate(code, body)
		}
	}
}

func (c *conn) answerEncryption(accept bool) error {
	if !accept {
		c.out = append(c.out, 'N')
		return c.flush()
	}
	if c.in.Buffered() > 0 { // anyone on the way could have put it there
		return violation("received unencrypted data after SSL request")
	}
	c.out = append(c.out, 'S')
	err := c.flush()
	c.use(tls.Server(c.socket, c.server.TLS))
	return err
}

// negotiate reads a start-up message, and tells a newer client what we lack.
func (c *conn) negotiate(version uint32, body []byte) (*pgproto3.StartupMessage, error) {
	if version>>16 != 3 {
		return nil, sqlerr.Unsupported("frontend protocol %d.%d", version>>16, version&0xffff)
	}
	agreed := uint32(pgproto3.ProtocolVersion30)
	if version >= pgproto3.ProtocolVersion32 {
		agreed = pgproto3.ProtocolVersion32
	}
	be.PutUint32(body, agreed)
	m := new(pgproto3.StartupMessage)
	if err := c.decode(m, body); err != nil {
		return nil, err
	}
	var extensions []string
	for name := range m.Parameters {
		if strings.HasPrefix(name, extensionPrefix) {
			extensions = append(extensions, name)
			delete(m.Parameters, name)
		}
	}
	if version != agreed || extensions != nil {
		c.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: agreed, UnrecognizedOptions: extensions})
	}
	return m, nil
}

// configure applies the settings of a start-up message: first its options, then the others.
func (c *conn) configure(parameters map[string]string) error {
	settings, err := parseOptions(parameters["options"])
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if name != "user" && name != "database" && name != "options" {
			settings = append(settings, setting{name, parameters[name]})
		}
	}
	for _, s := range settings {
		if err := c.session.Configure(s.name, s.value); err != nil {
			return err
		}
	}
	return nil
}

type setting struct{ name, value string }

// parseOptions reads "-c name=value --name=value". A backslash protects the next byte.
func parseOptions(options string) (settings []setting, err error) {
	const protectedSpace = "\x00" // which no start-up message can hold
	words := strings.Fields(strings.NewReplacer(`\\`, `\`, `\ `, protectedSpace, `\`, "").Replace(options))
	for len(words) > 0 {
		word := words[0]
		if words = words[1:]; word == "-c" && len(words) > 0 {
			word, words = word+words[0], words[1:]
		}
		name, value, ok := strings.Cut(strings.ReplaceAll(word, protectedSpace, " "), "=")
		if !ok || !strings.HasPrefix(name, "-c") && !strings.HasPrefix(name, "--") {
			return nil, sqlerr.New(sqlerr.SyntaxError, "invalid command-line argument for server process: %s", word).WithHint("Write -c name=value.")
		}
		settings = append(settings, setting{strings.ReplaceAll(name[2:], "-", "_"), value})
	}
	return settings, nil
}
