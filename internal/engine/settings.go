package engine

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/optimize"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// MaxThreads is the most workers that a query may be given.
const MaxThreads = 1024

type settings struct {
	joinStrategy  string
	joinExchange  string
	queryScope    string
	joinCache     bool
	optimizer     string
	collapseLimit int
	threads       int
	zone          *time.Location
	limits        bind.Limits
	timeout       time.Duration // of a statement; 0 is none
	cursorIdle    time.Duration // likewise
	path          *searchPath
	restRows      int
	// 0 is no limit.
	workBytes, fileBytes int64

	user, applicationName string
	floatDigits           int // each value that is allowed prints the shortest exact text
	// Outside a transaction, readOnly is defaultReadOnly.
	readOnly, defaultReadOnly bool
}

func (s *settings) mode() optimize.Mode { return optimizerModes[s.optimizer] }

func (s *settings) cachesJoins() bool { return s.joinCache && s.mode() != optimize.Off }

func (db *Database) defaultSettings(user string) settings {
	return settings{user: user, joinStrategy: "auto", joinExchange: "auto", queryScope: "cluster", optimizer: "on", collapseLimit: optimize.MaxRelations, joinCache: true, threads: db.options.Threads, zone: time.UTC, limits: bind.DefaultLimits(), floatDigits: 1, cursorIdle: 10 * time.Minute, restRows: 100_000}
}

// joinStrategies holds the values of join_strategy. A forced strategy applies to
// each join that can use it.
var joinStrategies = map[string]plan.Strategy{
	"auto": plan.Auto, "hash": plan.Hash, "index": plan.Index, "link": plan.Link, "merge": plan.Merge,
	"build_left": plan.BuildLeft, "build_right": plan.BuildRight, "symmetric": plan.Symmetric,
}

var optimizerModes = map[string]optimize.Mode{"on": optimize.On, "off": optimize.Off, "always": optimize.Always}

// A parameter reads and writes one setting as text.
type parameter struct {
	get func(*settings) string
	// set returns what values are allowed, if the given one is not. It is nil
	// for a setting that can only be shown.
	set func(s *settings, value string) (allowed string)
}

var parameters = map[string]parameter{
	"join_strategy":       choiceParameter(joinStrategies, func(s *settings) *string { return &s.joinStrategy }),
	"optimizer":           choiceParameter(optimizerModes, func(s *settings) *string { return &s.optimizer }),
	"join_collapse_limit": integerParameter(1, math.MaxInt32, func(s *settings) *int { return &s.collapseLimit }),
	"join_cache":          flagParameter(func(s *settings) *bool { return &s.joinCache }),
	"timezone": {
		get: func(s *settings) string { return s.zone.String() },
		set: func(s *settings, value string) string {
			zone, err := types.LoadZone(value)
			if err != nil {
				return "the name of a time zone, such as UTC or Europe/Paris"
			}
			s.zone = zone
			return ""
		},
	},
	"threads":             integerParameter(1, MaxThreads, func(s *settings) *int { return &s.threads }),
	"max_statement_bytes": integerParameter(1024, math.MaxInt32, func(s *settings) *int { return &s.limits.StatementBytes }),
	"max_nesting":         integerParameter(10, 10_000, func(s *settings) *int { return &s.limits.Nesting }),
	"max_tables":          integerParameter(1, 100_000, func(s *settings) *int { return &s.limits.Tables }),
	"max_columns":         integerParameter(1, 1_000_000, func(s *settings) *int { return &s.limits.Columns }),
	"max_rest_rows":       integerParameter(1, 100_000_000, func(s *settings) *int { return &s.restRows }),
}

// choiceParameter returns a setting that holds one of the keys of choices.
func choiceParameter[T any](choices map[string]T, field func(*settings) *string) parameter {
	return parameter{
		get: func(s *settings) string { return *field(s) },
		set: func(s *settings, value string) string {
			value = strings.ToLower(value)
			if _, ok := choices[value]; !ok {
				return "one of " + strings.Join(slices.Sorted(maps.Keys(choices)), ", ")
			}
			*field(s) = value
			return ""
		},
	}
}

func integerParameter(low, high int, field func(*settings) *int) parameter {
	return parameter{
		get: func(s *settings) string { return strconv.Itoa(*field(s)) },
		set: func(s *settings, value string) string {
			n, err := strconv.Atoi(value)
			if err != nil || n < low || n > high {
				return "a whole number from " + strconv.Itoa(low) + " to " + strconv.Itoa(high)
			}
			*field(s) = n
			return ""
		},
	}
}

// SettingNames returns the names that SET and SHOW take, in order.
func SettingNames() []string { return slices.Sorted(maps.Keys(parameters)) }

func findParameter(name string) (parameter, error) {
	p, ok := parameters[strings.ToLower(name)]
	if !ok {
		err := sqlerr.New(sqlerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
		if name == "tables" {
			return p, err.WithHint(`To list tables, read information_schema.tables, or type \dt in a shell.`)
		}
		return p, err.Suggest(name, SettingNames())
	}
	return p, nil
}
