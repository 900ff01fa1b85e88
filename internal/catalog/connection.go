package catalog

import (
	"encoding/json"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// A Connection says how to reach a Kafka cluster.
type Connection struct {
	Brokers        []string // each with its port
	User, Password string
	// Mechanism is one of SASL's, in lower case; empty without a User.
	Mechanism string
	TLS       bool
	// These name PEM files, or are empty.
	Authority, Certificate, Key string
}

// The mechanisms of SASL.
const (
	SASLPlain    = "plain"
	SASLScram256 = "scram-sha-256"
	SASLScram512 = "scram-sha-512"
)

const connectionForm = "kafka://[user:password@]host[:port][,…][?option=value&…]"

// badConnection quotes none of the text, as any part of a wrong one may be the password.
func badConnection(cause string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "invalid connection: %s", cause).WithHint("Write %s, with special characters percent-encoded.", connectionForm)
}

// ParseConnection reads a subscription's CONNECTION.
func ParseConnection(text string) (c Connection, err error) {
	rest, ok := strings.CutPrefix(text, "kafka://")
	if !ok {
		return c, sqlerr.Unsupported("a subscription to anything but Kafka or PostgreSQL").WithHint("Write %s, or host=… dbname=… user=….", connectionForm)
	}
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		if c.User, err = url.PathUnescape(user); err == nil {
			c.Password, err = url.PathUnescape(password)
		}
		if err != nil || c.User == "" || c.Password == "" {
			return c, badConnection("the user or password is missing or badly encoded")
		}
		c.Mechanism, rest = SASLPlain, rest[at+1:]
	}
	hosts, options, _ := strings.Cut(rest, "?")
	for broker := range strings.SplitSeq(strings.TrimSuffix(hosts, "/"), ",") {
		if !strings.Contains(broker, ":") || strings.HasSuffix(broker, "]") {
			broker += ":9092"
		}
		host, port, err := net.SplitHostPort(broker)
		if n, errPort := strconv.ParseUint(port, 10, 16); err != nil || errPort != nil || n == 0 || host == "" || strings.ContainsAny(host, "/ ") {
			return c, badConnection("a broker is not a host and a port")
		}
		c.Brokers = append(c.Brokers, broker)
	}
	err = c.setOptions(options)
	return c, err
}

func (c *Connection) setOptions(query string) error {
	options, err := url.ParseQuery(query)
	if err != nil {
		return badConnection("the options are badly encoded")
	}
	var tls string
	places := map[string]*string{"sasl": &c.Mechanism, "tls": &tls, "tls_ca": &c.Authority, "tls_cert": &c.Certificate, "tls_key": &c.Key}
	for name, values := range options {
		if places[name] == nil || len(values) > 1 || values[0] == "" {
			return badConnection("the options are sasl, tls, tls_ca, tls_cert and tls_key, each with one value")
		}
		*places[name] = values[0]
	}
	hasFiles := c.Authority != "" || c.Certificate != ""
	c.Mechanism, c.TLS = strings.ToLower(c.Mechanism), tls == "true" || hasFiles
	switch {
	case tls != "" && tls != strconv.FormatBool(c.TLS):
		return badConnection("tls must be true, or false with none of its files")
	case (c.Certificate == "") != (c.Key == ""):
		return badConnection("tls_cert and tls_key go together")
	case c.Mechanism != "" && c.User == "":
		return badConnection("sasl needs a user and a password")
	case !slices.Contains([]string{"", SASLPlain, SASLScram256, SASLScram512}, c.Mechanism):
		return badConnection("sasl must be plain, scram-sha-256 or scram-sha-512")
	}
	return nil
}

// Redacted returns a subscription's Connection or Registry without its password.
func Redacted(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	at := strings.LastIndexByte(rest, '@')
	if at < 0 {
		return address
	}
	user, _, _ := strings.Cut(rest[:at], ":")
	return scheme + "://" + user + ":***" + rest[at:]
}

// ParseOffsets reads an offset for each of some partitions, such as {"0": 500, "1": 480}.
func ParseOffsets(text string) (map[int32]int64, error) {
	var given map[int32]*int64
	valid := json.Unmarshal([]byte(text), &given) == nil && given != nil
	offsets := map[int32]int64{}
	for partition, offset := range given {
		if valid = valid && partition >= 0 && offset != nil && *offset >= 0; valid {
			offsets[partition] = *offset
		}
	}
	if !valid {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid offsets: %.100s", text).WithHint(`Give an offset for each partition, as in {"0": 500, "1": 480}.`)
	}
	return offsets, nil
}
