package catalog

import (
	"math"
	"time"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/joda"
)

// A Period is the length of a partition, in UTC.
type Period string

// The periods. A week starts on Monday.
const (
	Hour  Period = "hour"
	Day   Period = "day"
	Week  Period = "week"
	Month Period = "month"
	Year  Period = "year"
)

// Periods lists them all, shortest first.
var Periods = []Period{Hour, Day, Week, Month, Year}

// A Partitioning keeps the rows of each period in segments of their own.
type Partitioning struct {
	// Field is the time column, which is NOT NULL.
	Field int
	// Type is that column's: a date or a timestamp.
	Type   types.Type
	Period Period
	// Retention is how long a partition is kept after it ends; zero is for ever.
	Retention types.Span
}

// Start returns the first value of the partition that holds a value of the time
// column. Each infinity is a partition.
func (p *Partitioning) Start(value int64) int64 {
	switch {
	case p.Type.IsInfinite(value):
		return value
	case p.Type.ID == types.Date:
		return p.firstDay(value)
	case p.Period == Hour:
		hours, _ := types.FloorDiv(value, types.Hour)
		return hours * types.Hour
	}
	date, _ := types.FloorDiv(value, types.Day)
	return p.firstDay(date) * types.Day
}

func (p *Partitioning) firstDay(date int64) int64 {
	switch p.Period {
	case Week:
		_, sinceMonday := types.FloorDiv(date+3, 7) // day 0 was a Thursday
		return date - sinceMonday
	case Month:
		_, _, day := types.Civil(date)
		return date - day + 1
	case Year:
		year, _, _ := types.Civil(date)
		return types.DateOf(year, 1, 1)
	}
	return date
}

// Expires reports whether there is a partitioning, and it has a retention.
func (p *Partitioning) Expires() bool { return p != nil && p.Retention != types.Span{} }

// FirstKept returns the start of the earliest partition that has not expired.
func (p *Partitioning) FirstKept(now time.Time) int64 {
	limit := ago(now, p.Retention)
	if p.Type.ID == types.Date {
		limit, _ = types.FloorDiv(limit, types.Day)
	}
	return p.Start(limit)
}

// MaxYears bounds a retention or a period, and so keeps the time that long ago within range.
const MaxYears = 5000

func ago(now time.Time, span types.Span) int64 {
	date, micros := types.FloorDiv(now.UnixMicro(), types.Day)
	year, month, day := types.Civil(date)
	year, month = types.FloorDiv(year*12+month-1-span.Months, 12)
	date = types.DateOf(year, month+1, min(day, types.DaysInMonth(year, month+1))) - span.Days
	return date*types.Day + micros - span.Micros
}

// Times returns what a partition covers, in microseconds. Those beyond any timestamp lie
// at the ends of time.
func (p *Partitioning) Times(start int64) joda.Interval {
	const lastDay = math.MaxInt64/types.Day - 1000
	day := start
	if p.Type.ID != types.Date {
		day, _ = types.FloorDiv(start, types.Day)
	}
	switch far := p.Type.IsInfinite(start) || day > lastDay || day < -lastDay; {
	case far && start < 0:
		return joda.Interval{Start: math.MinInt64, End: math.MinInt64 + 1}
	case far:
		return joda.Interval{Start: math.MaxInt64 - 1, End: math.MaxInt64}
	case p.Period == Hour:
		return joda.Interval{Start: start, End: start + types.Hour}
	}
	longest := map[Period]int64{Day: 1, Week: 7, Month: 31, Year: 366}[p.Period]
	return joda.Interval{Start: day * types.Day, End: p.firstDay(day+longest) * types.Day}
}
