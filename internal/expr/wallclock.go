package expr

import (
	"math"
	"time"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// The loops over dates and timestamps take the years 1 to 9999, where nothing overflows.
var firstOrdinaryDay, lastOrdinaryDay = types.DateOf(1, 1, 1), types.DateOf(9999, 12, 31)

func areOrdinary(v *vector.Vector) bool {
	unit := types.Day
	if v.Type().ID == types.Date {
		unit = 1
	}
	lo, hi := kernel.MinMax(v.Ints())
	return lo >= firstOrdinaryDay*unit && hi < (lastOrdinaryDay+1)*unit
}

// splitDay is types.FloorDiv by a day, without a branch, for an ordinary timestamp.
func splitDay(x int64) (date, clock int64) {
	const daysBefore = 1 << 20
	date = int64(uint64(x+daysBefore*types.Day)/uint64(types.Day)) - daysBefore
	return date, x - date*types.Day
}

// cachedDays covers eleven years.
const cachedDays = 1 << 12

type dayEntry struct{ date, result int64 }

// A dayCache remembers the results of a function of ordinary dates.
type dayCache struct {
	of      func(date int64) int64
	calls   int
	entries *[cachedDays]dayEntry // nil until there have been rows enough to pay for it
}

// apply replaces each date with its result.
func (c *dayCache) apply(dates []int64) {
	if c.entries == nil {
		if c.calls += len(dates); c.calls < vector.BatchSize/4 {
			for i, date := range dates {
				dates[i] = c.of(date)
			}
			return
		}
		c.entries = new([cachedDays]dayEntry)
		vector.Fill(c.entries[:], dayEntry{date: math.MinInt64})
	}
	for i, date := range dates {
		entry := &c.entries[date&(cachedDays-1)]
		if entry.date != date {
			*entry = dayEntry{date, c.of(date)}
		}
		dates[i] = entry.result
	}
}

// A wallClock moves batches of ordinary timestamps between UTC and a zone.
type wallClock struct {
	zone    *time.Location // nil for UTC
	offsets dayCache
}

// clocksChange is the offset of a day near which there is more than one.
const clocksChange = math.MinInt64

func newWallClock(zone *time.Location) *wallClock {
	if zone == time.UTC {
		zone = nil
	}
	return &wallClock{zone: zone, offsets: dayCache{of: func(date int64) int64 {
		offset := types.ZoneOffset((date-1)*types.Day, zone)
		for day := date; day <= date+2; day++ { // as far as types.ToUTC looks
			if types.ZoneOffset(day*types.Day, zone) != offset {
				return clocksChange
			}
		}
		return offset
	}}}
}

// wallClockOf returns the clock whose calendar the values of a type follow.
func wallClockOf(t types.Type, env *Env) *wallClock {
	if t.ID == types.Timestamptz {
		return newWallClock(env.Zone)
	}
	return newWallClock(nil)
}

// local is types.ToLocal for a batch. It returns dst, or else xs itself.
func (w *wallClock) local(dst, xs []int64) []int64 { return w.shift(dst, xs, 1, types.ToLocal) }

// utc is types.ToUTC for a batch, likewise.
func (w *wallClock) utc(dst, xs []int64) []int64 { return w.shift(dst, xs, -1, types.ToUTC) }

func (w *wallClock) shift(dst, xs []int64, sign int64, convert func(int64, *time.Location) int64) []int64 {
	if w.zone == nil {
		return xs
	}
	datesOf(dst, xs)
	w.offsets.apply(dst)
	for i, offset := range dst {
		if dst[i] = xs[i] + sign*offset; offset == clocksChange {
			dst[i] = convert(xs[i], w.zone)
		}
	}
	return dst
}

func datesOf(dst, timestamps []int64) {
	for i, x := range timestamps {
		dst[i], _ = splitDay(x)
	}
}
