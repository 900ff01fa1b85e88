package catalog

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/joda"
)

// A Hashing keeps the rows of each hash partition in segments of their own.
type Hashing struct {
	Fields     []int `json:"fields"`
	Partitions int   `json:"partitions"`
}

// A Rule says where in a cluster the segments of some times belong, or that they expire.
// It is stored as Druid writes it, and never changes.
type Rule struct {
	Type          string         `json:"type"`
	Interval      string         `json:"interval,omitempty"`
	Period        string         `json:"period,omitempty"`
	IncludeFuture *bool          `json:"includeFuture,omitempty"`
	Replicas      map[string]int `json:"tieredReplicants,omitzero"`
	UseDefault    *bool          `json:"useDefaultTierForNull,omitempty"`
	// Tiers are those of a broadcast; none is all.
	Tiers []string `json:"tiers,omitempty"`
}

// The kinds of rule, which start their types.
const (
	LoadRule      = "load"
	BroadcastRule = "broadcast"
	DropRule      = "drop"
)

const (
	// DefaultTier is that of a node that names none.
	DefaultTier = "_default_tier"
	// DefaultRules stands for a table's name in the rules that all tables fall back on.
	DefaultRules = "_default"
	// DefaultReplicas is the number of a load rule that gives none.
	DefaultReplicas = 2

	forever    = "Forever"
	dropBefore = "dropBeforeByPeriod"
)

// Forever returns a rule of some kind for all time.
func Forever(kind string) Rule {
	r := Rule{Type: kind + forever}
	if kind == LoadRule {
		r.Replicas = map[string]int{DefaultTier: DefaultReplicas}
	}
	return r
}

// Kind returns LoadRule, BroadcastRule or DropRule.
func (r Rule) Kind() string {
	for _, kind := range []string{LoadRule, BroadcastRule} {
		if strings.HasPrefix(r.Type, kind) {
			return kind
		}
	}
	return DropRule
}

// IsForever reports whether r matches every segment.
func (r Rule) IsForever() bool { return r.Type == r.Kind()+forever }

// ParseRules reads and checks a JSON list of rules.
func ParseRules(text []byte) (rules []Rule, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&rules); err != nil || decoder.More() {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the rules are not one JSON list of rules: %v", err)
	}
	for i := range rules {
		r := &rules[i]
		if r.Kind() == LoadRule && r.Replicas == nil {
			if r.Replicas = Forever(LoadRule).Replicas; r.UseDefault != nil && !*r.UseDefault {
				clear(r.Replicas)
			}
		}
		if fault := r.fault(); fault != "" {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "rule %d, of type %q, %s", i+1, r.Type, fault)
		}
	}
	return rules, nil
}

func (r Rule) fault() string {
	byInterval, byPeriod := r.Type == r.Kind()+"ByInterval", r.Type == r.Kind()+"ByPeriod" || r.Type == dropBefore
	switch _, err := r.times(time.Now()); {
	case !byInterval && !byPeriod && !r.IsForever():
		return "is not load, broadcast or drop followed by Forever, ByInterval or ByPeriod, nor " + dropBefore
	case byInterval != (r.Interval != "") || byPeriod != (r.Period != "") || !byPeriod && r.IncludeFuture != nil:
		return "must have an interval if it is ByInterval, a period if it is ByPeriod, and else neither"
	case err != nil:
		return "has a bad time: " + sqlerr.From(err).Message
	case r.Kind() != LoadRule && (r.Replicas != nil || r.UseDefault != nil) || r.Kind() != BroadcastRule && r.Tiers != nil:
		return "may have tieredReplicants only if it loads, and tiers only if it broadcasts"
	case slices.ContainsFunc(slices.Collect(maps.Values(r.Replicas)), func(n int) bool { return n < 0 }):
		return "has a negative number of replicas"
	}
	return ""
}

// AllTime is what a table with no time column covers.
var AllTime = joda.Interval{Start: math.MinInt64, End: math.MaxInt64}

func (r Rule) times(now time.Time) (joda.Interval, error) {
	if r.Interval != "" {
		return joda.ParseInterval(r.Interval, time.UTC)
	}
	if r.Period == "" {
		return AllTime, nil
	}
	span, err := joda.ParsePeriod(r.Period)
	if err == nil && (min(span.Months, span.Days, span.Micros) < 0 || span.Length().Cmp(types.Span{Months: 12 * MaxYears}.Length()) > 0) {
		err = sqlerr.New(sqlerr.InvalidParameterValue, "a period is from 0 to %d years", MaxYears)
	}
	switch {
	case err != nil:
		return AllTime, err
	case r.Type == dropBefore:
		return joda.Interval{Start: AllTime.Start, End: ago(now, span)}, nil
	case r.IncludeFuture != nil && !*r.IncludeFuture:
		return joda.Interval{Start: ago(now, span), End: now.UnixMicro()}, nil
	}
	return joda.Interval{Start: ago(now, span), End: AllTime.End}, nil
}

// Rules are those of one table at one moment. The first that matches counts.
type Rules struct {
	list  []Rule
	times []joda.Interval
}

// RulesFor returns a table's own rules, followed by the defaults. A table with no time
// column never expires, and a lookup is broadcast.
func (c Catalog) RulesFor(t *Table, now time.Time) (rules Rules) {
	own := t.Rules
	if own == nil && t.Schema == Public {
		own = c.namedRules[t.Name]
	} else if own == nil && t.Schema == Lookups {
		own = []Rule{Forever(BroadcastRule)}
	}
	for _, r := range slices.Concat(own, c.namedRules[DefaultRules], []Rule{Forever(LoadRule)}) {
		if times, err := r.times(now); err == nil && (t.Partitioning != nil || r.Kind() != DropRule) {
			rules.list, rules.times = append(rules.list, r), append(rules.times, times)
		}
	}
	return rules
}

// Broadcast reports whether any rule that can be reached is one.
func (r Rules) Broadcast() bool {
	first := slices.IndexFunc(r.list, func(rule Rule) bool { return rule.Kind() == BroadcastRule || rule.IsForever() })
	return first >= 0 && r.list[first].Kind() == BroadcastRule
}

// Match returns the rule for rows of the given times. One that drops must cover them all.
func (r Rules) Match(times joda.Interval) Rule {
	for i, rule := range r.list {
		own := r.times[i]
		if rule.IsForever() || own.Start <= times.Start && times.End <= own.End || rule.Kind() != DropRule && own.Start < times.End && times.Start < own.End {
			return rule
		}
	}
	return Forever(LoadRule)
}

// Expiry returns the test of whether a table's partition, given by its start, has expired by
// its retention or its rules; nil if none ever does.
func (c Catalog) Expiry(t *Table, now time.Time) func(start int64) bool {
	p := t.Partitioning
	if p == nil {
		return nil
	}
	rules := c.RulesFor(t, now)
	if !p.Expires() && !slices.ContainsFunc(rules.list, func(r Rule) bool { return r.Kind() == DropRule }) {
		return nil
	}
	return func(start int64) bool {
		return p.Expires() && start < p.FirstKept(now) || rules.Match(p.Times(start)).Kind() == DropRule
	}
}

// NamedRules returns the defaults, and the rules of tables that did not exist when they
// were set. The map is not to be written.
func (c Catalog) NamedRules() map[string][]Rule { return c.namedRules }

// WithNamedRules returns the catalog in which a name has the given rules, which may be none.
func (c Catalog) WithNamedRules(name string, rules []Rule) Catalog {
	next := c.next()
	next.namedRules = map[string][]Rule{name: rules}
	for other, kept := range c.namedRules {
		if other != name {
			next.namedRules[other] = kept
		}
	}
	if len(rules) == 0 {
		delete(next.namedRules, name)
	}
	return next
}
