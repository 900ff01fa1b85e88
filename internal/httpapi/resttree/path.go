package resttree

import (
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A segment is what lies between two slashes, cut at its bare commas and then unescaped.
type segment []string

func (s segment) text() string { return strings.Join(s, ",") }

// key returns the values for a key of so many columns, if s has that many. A single
// value may have bare commas. A lone one is the empty text, which no URL could hold.
func (s segment) key(columns int) []string {
	switch {
	case columns > 1:
		return s
	case slices.Equal(s, segment{"", ""}):
		return s[:1]
	}
	return []string{s.text()}
}

func parsePath(path string) (segments []segment, err error) {
	if path == "" {
		return nil, nil
	}
	for text := range strings.SplitSeq(path, "/") {
		if text == "" {
			return nil, invalid("the path has an empty step")
		}
		parts := strings.Split(text, ",")
		for i, part := range parts {
			if parts[i], err = url.PathUnescape(part); err != nil {
				return nil, invalid("the path has a bad escape in %q", part).WithHint("Write a percent sign as %%25.")
			}
			if err := types.CheckText(parts[i]); err != nil {
				return nil, err
			}
		}
		segments = append(segments, parts)
	}
	return segments, nil
}

// formatPath is the inverse of parsePath, with the root before it.
func formatPath(segments []segment) string {
	var path strings.Builder
	path.WriteString(root)
	for _, s := range segments {
		separator := "/"
		for _, part := range s {
			path.WriteString(separator + escape(part))
			separator = ","
		}
	}
	return path.String()
}

func escape(part string) string {
	if part == "." || part == ".." { // a client would resolve these
		return strings.Repeat("%2E", len(part))
	}
	return url.PathEscape(part)
}

const defaultLimit = 1000

// The parameters of a query string. The last two are the session's settings.
const (
	depthParameter = "depth"
	limitParameter = "limit"
	afterParameter = "after"
	rowsSetting    = "max_rest_rows"
	tablesSetting  = "max_tables"
)

type options struct {
	given        url.Values
	depth, limit int
}

func parseOptions(rawQuery string, session *engine.Session) (o options, err error) {
	if o.given, err = url.ParseQuery(rawQuery); err != nil {
		return o, invalid("the query string cannot be read: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(o.given)) {
		if name != afterParameter && len(o.given[name]) > 1 {
			return o, invalid("the parameter %q is given more than once", name)
		}
		switch value := o.given.Get(name); name {
		case afterParameter:
		case depthParameter:
			o.depth, err = wholeNumber(name, value, 0)
		case limitParameter:
			o.limit, err = wholeNumber(name, value, 1)
		case rowsSetting, tablesSetting:
			err = session.Configure(name, value)
		default:
			err = invalid("there is no parameter %q", name).Suggest(name, []string{depthParameter, limitParameter, afterParameter, rowsSetting, tablesSetting})
		}
		if err != nil {
			return o, err
		}
	}
	if most := session.MaxRESTRows(); o.limit > most {
		return o, tooManyRows(most)
	} else if o.limit == 0 {
		o.limit = min(defaultLimit, most)
	}
	return o, nil
}

func wholeNumber(name, value string, least int) (int, error) {
	n, err := strconv.ParseInt(value, 10, 32)
	if err != nil || int(n) < least {
		return 0, invalid("%s must be a whole number from %d to %d, not %q", name, least, math.MaxInt32, value)
	}
	return int(n), nil
}

// continuedAfter returns the query string of the page that follows a key.
func (o options) continuedAfter(key []string) string {
	next := maps.Clone(o.given)
	next[afterParameter] = key
	return next.Encode()
}

func invalid(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func tooManyRows(most int) error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "the reply would have more than %s (%d) rows", rowsSetting, most).
		WithHint("Lower ?limit= or ?depth=, or raise ?%s=.", rowsSetting)
}
