package engine

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/types"
)

// These are the settings that PostgreSQL's clients set or read as they start.
// Each takes only the values under which Tenon behaves as PostgreSQL would.
func init() {
	// Snapshot isolation is all that any level but SERIALIZABLE asks.
	isolation := fixedParameter("repeatable read", "read committed", "read uncommitted")
	maps.Copy(parameters, map[string]parameter{
		"application_name": {
			get: func(s *settings) string { return s.applicationName },
			set: func(s *settings, value string) string {
				s.applicationName = value
				return ""
			},
		},
		"statement_timeout":             durationParameter(func(s *settings) *time.Duration { return &s.timeout }),
		"cursor_idle_timeout":           durationParameter(func(s *settings) *time.Duration { return &s.cursorIdle }),
		"extra_float_digits":            integerParameter(1, 3, func(s *settings) *int { return &s.floatDigits }),
		"transaction_read_only":         flagParameter(func(s *settings) *bool { return &s.readOnly }),
		"default_transaction_read_only": flagParameter(func(s *settings) *bool { return &s.defaultReadOnly }),
		"transaction_isolation":         isolation,
		"default_transaction_isolation": isolation,
		"bytea_output":                  fixedParameter("hex"),
		"client_encoding":               fixedParameter("UTF8", "UTF-8", "UNICODE", "SQL_ASCII"),
		"client_min_messages":           fixedParameter("error", "warning", "notice"), // there are only errors
		"datestyle":                     fixedParameter("ISO, MDY", "ISO", "ISO, US", "MDY"),
		"default_table_access_method":   fixedParameter(tableMethod),
		"intervalstyle":                 fixedParameter("postgres"),
		"standard_conforming_strings":   fixedParameter("on", "true"),
		"integer_datetimes":             constantParameter("on"),
		"max_identifier_length":         constantParameter(strconv.Itoa(nameBytes - 1)),
		"max_index_keys":                {get: func(s *settings) string { return strconv.Itoa(s.limits.Columns) }},
		"session_authorization":         {get: func(s *settings) string { return s.user }},
		"server_encoding":               constantParameter("UTF8"),
		"server_version":                constantParameter("18.0"),
		"server_version_num":            constantParameter("180000"),
	})
}

// constantParameter can only be shown.
func constantParameter(value string) parameter {
	return parameter{get: func(*settings) string { return value }}
}

// fixedParameter can be set only to its value, or to others that it satisfies.
func fixedParameter(value string, others ...string) parameter {
	plain := func(s string) string {
		return strings.ToLower(strings.NewReplacer(" ", "", `"`, "", "'", "").Replace(s))
	}
	p := constantParameter(value)
	p.set = func(_ *settings, given string) string {
		if plain(given) == plain(value) || slices.ContainsFunc(others, func(other string) bool { return plain(given) == plain(other) }) {
			return ""
		}
		return "'" + value + "'"
	}
	return p
}

func flagParameter(field func(*settings) *bool) parameter {
	return parameter{
		get: func(s *settings) string {
			if *field(s) {
				return "on"
			}
			return "off"
		},
		set: func(s *settings, value string) string {
			on, err := types.Parse(types.Of(types.Bool), value, nil)
			if err != nil {
				return "on or off"
			}
			*field(s) = on.Int != 0
			return ""
		},
	}
}

var timeUnits = [...]struct {
	name   string
	length time.Duration
}{{"d", 24 * time.Hour}, {"h", time.Hour}, {"min", time.Minute}, {"s", time.Second}, {"ms", time.Millisecond}, {"", time.Millisecond}}

func durationParameter(field func(*settings) *time.Duration) parameter {
	return parameter{
		get: func(s *settings) string { return durationText(*field(s)) },
		set: func(s *settings, value string) string { return setDuration(field(s), value) },
	}
}

func durationText(d time.Duration) string {
	for _, unit := range timeUnits {
		if d > 0 && d%unit.length == 0 {
			return strconv.Itoa(int(d/unit.length)) + unit.name
		}
	}
	return "0"
}

func setDuration(d *time.Duration, value string) string {
	for _, unit := range timeUnits {
		number, ok := strings.CutSuffix(strings.TrimSpace(value), unit.name)
		n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if ms := math.Ceil(n * float64(unit.length/time.Millisecond)); ok && err == nil && ms >= 0 && ms <= math.MaxInt32 {
			*d = time.Duration(ms) * time.Millisecond
			return ""
		}
	}
	return "milliseconds, or a time such as '30s' or '5min'; 0 is no limit"
}
