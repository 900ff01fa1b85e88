package native

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/joda"
)

// A Granularity cuts time into buckets.
type Granularity struct {
	// Period is empty for "all", which has one bucket.
	Period string
	Grain  joda.Grain
	zone   *time.Location
	origin tree.Node
}

var finest = joda.UnitPeriod("millisecond")

var namedPeriods = map[string]string{
	"none": finest, "five_minute": "PT5M", "ten_minute": "PT10M", "fifteen_minute": "PT15M", "thirty_minute": "PT30M",
	"six_hour": "PT6H", "eight_hour": "PT8H",
}

// GranularityOf reads a granularity.
func GranularityOf(v spec.Value) Granularity {
	g, name := Granularity{zone: time.UTC, origin: tree.Null()}, v
	if v.IsObject() {
		name = v.Get("type")
	}
	switch kind := strings.ToLower(name.Text()); {
	case kind == "all":
		return g
	case kind == "period" && v.IsObject():
		zone, err := joda.Zone(v.Get("timeZone").Or("UTC").Text())
		v.Check(err)
		g.Period, g.zone = v.Get("period").Need().Text(), cmp.Or(zone, time.UTC)
	case kind == "duration" && v.IsObject():
		millis := v.Get("duration").Need().Count()
		g.Period = fmt.Sprintf("PT%dH%d.%03dS", millis/3600_000, millis%3600_000/1000, millis%1000)
	default:
		if g.Period = cmp.Or(namedPeriods[kind], joda.UnitPeriod(kind)); g.Period == "" {
			v.Unsupported()
		}
	}
	var origin *int64
	if v.IsObject() && v.Get("origin").Exists() {
		origin = new(InstantOf(v.Get("origin"), g.zone))
		g.origin = Instant(*origin)
	}
	var err error
	g.Grain, err = joda.NewGrain(g.Period, origin, g.zone)
	if v.Check(err); err != nil {
		g.Period = ""
	}
	return g
}

// InstantOf reads a time in ISO 8601, or a number of milliseconds.
func InstantOf(v spec.Value, zone *time.Location) int64 {
	if v.IsNumber() {
		return min(v.Count(), latest/joda.Milli) * joda.Milli
	}
	instant, ok := joda.ParseISO(v.Text(), zone)
	if !ok {
		v.Fail("must be a time such as 2031-05-06T07:08:09Z")
	}
	return instant
}

// call calls a function that takes the buckets' description after a time.
func (g Granularity) call(name string, t tree.Node, more ...tree.Node) tree.Node {
	return tree.Call(name, append([]tree.Node{t, tree.Text(g.Period), g.origin, tree.Text(g.zone.String())}, more...)...)
}

// Floor returns the start of the bucket that holds a time.
func (g Granularity) Floor(t tree.Node) tree.Node { return g.call("time_floor", t) }

// Cover returns the buckets that an interval touches, as one interval.
func (g Granularity) Cover(i joda.Interval) joda.Interval {
	if i.Start > earliest && i.Start < latest {
		i.Start = g.Grain.Bucket(i.Start).Start
	}
	if i.End > earliest && i.End < latest {
		i.End = g.Grain.Bucket(i.End - 1).End
	}
	return i
}

// The bounds beyond which an interval is open.
const (
	earliest = types.MinDate * types.Day
	latest   = 1 << 62
)

// Instant returns a time as a constant.
func Instant(t int64) tree.Node {
	millis, _ := types.FloorDiv(min(max(t, earliest), latest), joda.Milli)
	return tree.Cast(tree.Int(millis), tree.Instant)
}

// IntervalsOf reads intervals, and returns them in order.
func IntervalsOf(v spec.Value) (intervals []joda.Interval) {
	if v.IsObject() {
		if v.Type() != "intervals" && v.Type() != "LegacySegmentSpec" {
			v.Unsupported()
		}
		v = v.Get("intervals")
	}
	for _, text := range v.Texts() {
		interval, err := joda.ParseInterval(text, time.UTC)
		v.Check(err)
		intervals = append(intervals, interval)
	}
	slices.SortFunc(intervals, func(a, b joda.Interval) int { return cmp.Compare(a.Start, b.Start) })
	return intervals
}

// Within tests whether a time lies in any of some intervals, which are in order.
func Within(t tree.Node, intervals []joda.Interval) tree.Node {
	var merged []joda.Interval
	for _, i := range intervals {
		if last := len(merged) - 1; last >= 0 && i.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, i.End)
		} else {
			merged = append(merged, i)
		}
	}
	test := func(i joda.Interval) tree.Node {
		var from, to tree.Node
		if i.Start > earliest {
			from = tree.Op(t, ">=", Instant(i.Start))
		}
		if i.End < latest {
			to = tree.Op(t, "<", Instant(i.End))
		}
		return tree.And(from, to)
	}
	inAny := tree.Or(each(merged, test)...)
	if len(merged) < 2 {
		return inAny
	}
	// A scan can skip by one range, but not by a choice of them.
	return tree.And(test(joda.Interval{Start: merged[0].Start, End: merged[len(merged)-1].End}), inAny)
}
