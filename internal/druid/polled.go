package druid

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/joda"
)

const (
	polledType = "cachedNamespace"
	// longestFirstWait bounds firstCacheTimeout, as other requests for lookups wait meanwhile.
	longestFirstWait = 30 * time.Second
	hidden           = "***"
)

// polled is where a cachedNamespace has its entries from.
type polled struct {
	connection string
	poll       catalog.Poll
}

func (p *polled) equal(other *polled) bool { return reflect.DeepEqual(p, other) }

// readPolled leaves an error in the request, and takes the passwords out of it.
func readPolled(factory spec.Value) *polled {
	source := factory.Get("extractionNamespace").Need()
	p := &polled{poll: catalog.Poll{Period: readPeriod(source.Get("pollPeriod"))}}
	p.poll.Wait = time.Duration(min(factory.Get("firstCacheTimeout").Count(), longestFirstWait.Milliseconds())) * time.Millisecond
	switch source.Type() {
	case "uri":
		p.readLocation(source)
		p.readFormat(source.Get("namespaceParseSpec").Need())
	case "jdbc":
		p.connection = readConnector(source.Get("connectorConfig").Need())
		p.poll.Table, p.poll.Filter = needText(source.Get("table")), source.Get("filter").Text()
		p.poll.Key, p.poll.Value = needText(source.Get("keyColumn")), needText(source.Get("valueColumn"))
	default:
		source.Unsupported()
	}
	text, err := json.Marshal(factory)
	factory.Check(err)
	p.poll.Spec = string(text)
	return p
}

func needText(v spec.Value) string {
	if v.Need().Text() == "" {
		v.Fail("must not be empty")
	}
	return v.Text()
}

// readPeriod takes a number of milliseconds, or a period of ISO 8601.
func readPeriod(v spec.Value) time.Duration {
	const longest = 100 * 365 * 24 * time.Hour
	seconds := 0.0
	if !v.Exists() || v.IsNumber() || v.Text() == "0" {
		seconds = float64(v.Count()) / 1e3
	} else {
		span, err := joda.ParsePeriod(v.Text())
		if v.Check(err); span.Months != 0 {
			v.Fail("must not have months or years")
		}
		seconds = (float64(span.Days)*float64(types.Day) + float64(span.Micros)) / 1e6
	}
	if seconds < 0 || seconds > longest.Seconds() {
		v.Fail("is out of range")
	}
	return time.Duration(seconds * float64(time.Second))
}

func (p *polled) readLocation(source spec.Value) {
	location, pattern := source.Get("uri", "uriPrefix").Need(), source.Get("fileRegex", "versionRegex")
	if source.Get("uri").Exists() && (source.Get("uriPrefix").Exists() || pattern.Exists()) {
		location.Fail("cannot go with uriPrefix or fileRegex")
	}
	u, err := url.Parse(location.Text())
	switch {
	case err != nil:
	case u.Scheme == "file" && (u.Host == "" || u.Host == "localhost") && filepath.IsAbs(u.Path) && u.RawQuery+u.Fragment == "":
		p.poll.Path = u.Path
	case u.Scheme == "s3" && u.Host != "" && u.User == nil && u.RawQuery+u.Fragment == "":
		p.poll.Path = "s3://" + u.Host + u.Path
	case (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" && source.Get("uri").Exists():
		p.poll.Path = u.String()
		if u.User = nil; u.RawQuery != "" { // which may be a signature
			u.RawQuery = hidden
		}
		source.Set("uri", u.String())
	}
	if p.poll.Path == "" {
		location.Fail("must be a file's, such as file:///data/names.csv, s3://bucket/names.csv or, as a uri, https://host/names.csv")
	} else if !source.Get("uri").Exists() {
		p.poll.Pattern = needText(pattern.Or(".*"))
		if _, err := regexp.Compile(p.poll.Pattern); err != nil {
			pattern.Fail("is not valid: %v", err)
		}
	}
}

func (p *polled) readFormat(v spec.Value) {
	switch format := v.Get("format").Need(); format.Text() {
	case "simpleJson":
		p.poll.Format = catalog.PolledMembers
	case "customJson":
		p.poll.Format, p.poll.Key, p.poll.Value = catalog.PolledObjects, needText(v.Get("keyFieldName")), needText(v.Get("valueFieldName"))
	case "csv", "tsv":
		p.poll.Format, p.poll.Options = catalog.PolledRecords, ReadDelimited(v, format.Text()).Options()
		p.poll.Key, p.poll.Value = v.Get("keyColumn").Text(), v.Get("valueColumn").Text()
	default:
		format.Unsupported()
	}
}

// jdbcProperties has the name that PostgreSQL's own clients give each property of its JDBC driver.
var jdbcProperties = map[string]string{
	"user": "user", "password": "password", "sslmode": "sslmode", "sslrootcert": "sslrootcert", "currentSchema": "search_path",
	"ApplicationName": "application_name", "connectTimeout": "connect_timeout",
}

// readConnector returns a connection string. Its errors quote nothing, as any part may be a password.
func readConnector(config spec.Value) string {
	address := config.Get("connectURI").Need()
	server, query, _ := strings.Cut(address.Text(), "?")
	given, err := url.ParseQuery(query)
	if err != nil || !strings.HasPrefix(server, "jdbc:postgresql://") || strings.Contains(server, "@") {
		address.Fail("must be jdbc:postgresql://host[:port]/database[?property=value&…]")
		return ""
	}
	settings := url.Values{}
	if given.Has("ssl") && given.Get("ssl") != "false" {
		settings.Set("sslmode", "verify-full")
	}
	for name := range given {
		if setting := jdbcProperties[name]; setting != "" {
			settings.Set(setting, given.Get(name))
		} else if name != "ssl" {
			address.Fail("may have only the properties user, password, ssl, sslmode, sslrootcert, currentSchema, ApplicationName and connectTimeout")
		}
	}
	if user := config.Get("user"); user.Exists() && !given.Has("user") {
		settings.Set("user", user.Text())
	}
	if password := config.Get("password"); password.Exists() {
		if password.IsObject() {
			if password.Get("type").Or("default").Text() != "default" {
				password.Unsupported()
			}
			password = password.Get("password")
		}
		if !given.Has("password") {
			settings.Set("password", password.Text())
		}
		config.Set("password", hidden)
	}
	if given.Has("password") {
		given.Set("password", hidden)
		config.Set("connectURI", server+"?"+given.Encode())
	}
	return strings.TrimPrefix(server, "jdbc:") + "?" + strings.ReplaceAll(settings.Encode(), "+", "%20")
}
