package engine

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// MaxThreads is the most workers that a query may be given.
const MaxThreads = 1024

type settings struct {
	joinStrategy string
	joinCache    bool
	threads      int
	zone         *time.Location
	limits       bind.Limits
}

func (db *Database) defaultSettings() settings {
	return settings{joinStrategy: "auto", joinCache: true, threads: db.options.Threads, zone: time.UTC, limits: bind.DefaultLimits()}
}

// joinStrategies holds the values of join_strategy. A forced strategy applies to
// each join that can use it, and none can use a link or a merge.
var joinStrategies = map[string]plan.Strategy{
	"auto": plan.Auto, "hash": plan.Hash, "index": plan.Index, "link": plan.Auto, "merge": plan.Auto,
	"build_left": plan.BuildLeft, "build_right": plan.BuildRight, "symmetric": plan.Symmetric,
}

// A parameter reads and writes one setting as text.
type parameter struct {
	get func(*settings) string
	// set returns what values are allowed, if the given one is not.
	set func(s *settings, value string) (allowed string)
}

var parameters = map[string]parameter{
	"join_strategy": {
		get: func(s *settings) string { return s.joinStrategy },
		set: func(s *settings, value string) string {
			value = strings.ToLower(value)
			if _, ok := joinStrategies[value]; !ok {
				return "one of " + strings.Join(slices.Sorted(maps.Keys(joinStrategies)), ", ")
			}
			s.joinStrategy = value
			return ""
		},
	},
	"join_cache": {
		get: func(s *settings) string {
			if s.joinCache {
				return "on"
			}
			return "off"
		},
		set: func(s *settings, value string) string {
			on, err := types.Parse(types.Of(types.Bool), value, s.zone)
			if err != nil {
				return "on or off"
			}
			s.joinCache = on.Int != 0
			return ""
		},
	},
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
		return p, sqlerr.New(sqlerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name).Suggest(name, SettingNames())
	}
	return p, nil
}

// set runs SET or RESET.
func (s *Session) set(n *ast.VariableSetStmt) (tag string, err error) {
	defaults := s.db.defaultSettings()
	switch {
	case n.IsLocal:
		return "", sqlerr.Unsupported("SET LOCAL")
	case n.Kind == ast.VariableSetKind_VAR_SET_MULTI:
		return "", sqlerr.Unsupported("SET %s", n.Name)
	case n.Kind == ast.VariableSetKind_VAR_SET_CURRENT:
		return "", sqlerr.Unsupported("SET … FROM CURRENT")
	case n.Kind == ast.VariableSetKind_VAR_RESET_ALL:
		s.settings = defaults
		return "RESET", nil
	}
	p, err := findParameter(n.Name)
	if err != nil {
		return "", err
	}
	tag, value := "SET", p.get(&defaults)
	switch n.Kind {
	case ast.VariableSetKind_VAR_RESET:
		tag = "RESET"
	case ast.VariableSetKind_VAR_SET_VALUE:
		c := n.Args[0].GetAConst()
		if len(n.Args) > 1 || c == nil {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, "SET %s takes one plain value", n.Name)
		}
		if value = c.GetSval().GetSval() + c.GetFval().GetFval(); c.GetIval() != nil {
			value = strconv.Itoa(int(c.GetIval().Ival))
		}
	}
	if hours, err := strconv.ParseFloat(value, 64); err == nil && strings.EqualFold(n.Name, "timezone") {
		// A number counts east of Greenwich, and a zone's name counts west.
		value = "UTC" + string(types.AppendOffset(nil, int64(-hours*60)*types.Minute, false))
	}
	if allowed := p.set(&s.settings, value); allowed != "" {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, n.Name, value).WithHint("It must be %s.", allowed)
	}
	return tag, nil
}

func (s *Session) show(name string, out Receiver) error {
	if name == "all" {
		var values []string
		for _, name := range SettingNames() {
			values = append(values, parameters[name].get(&s.settings))
		}
		return SendTexts(out, []string{"name", "setting"}, SettingNames(), values)
	}
	p, err := findParameter(name)
	if err != nil {
		return err
	}
	return SendTexts(out, []string{name}, []string{p.get(&s.settings)})
}
