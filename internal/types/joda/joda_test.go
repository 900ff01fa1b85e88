package joda

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/types"
)

func TestBucketsTileTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// The clocks of Havana skip and repeat midnight.
	for _, name := range []string{"UTC", "+05:45", "America/New_York", "America/Havana"} {
		zone, err := Zone(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, period := range []string{"PT15M", "PT1H", "PT7H", "P1D", "P1DT1H", "P2W", "P1M", "P5M", "P1Y"} {
			for _, origin := range []*int64{nil, new(time.Date(2001, 1, 31, 9, 0, 0, 0, zone).UnixMicro())} {
				g, err := NewGrain(period, origin, zone)
				if err != nil {
					t.Fatal(err)
				}
				for range 3000 {
					at := time.Date(2024, 3+8*time.Month(random.IntN(2)), 1, 0, random.IntN(12*24*60), 0, 0, time.UTC).UnixMicro()
					if b := g.Bucket(at); at < b.Start || at >= b.End || g.Bucket(b.Start) != b || g.Bucket(b.End).Start != b.End {
						t.Fatalf("%s in %s: %s is in %s", period, name, AppendISO(nil, at, time.UTC), b)
					}
				}
			}
		}
	}
}

func TestIntervals(t *testing.T) {
	for text, want := range map[string]string{
		"0000/3000":                    "0000-01-01T00:00:00.000Z/3000-01-01T00:00:00.000Z",
		"2031-01-31/p1m":               "2031-01-31T00:00:00.000Z/2031-02-28T00:00:00.000Z",
		"PT1H0.5S/2031-05-06T07+02:00": "2031-05-06T03:59:59.500Z/2031-05-06T05:00:00.000Z",
		"2032/2031":                    "", "2031-02-29/P1D": "", "P1D/P1D": "", "2031": "", "2031/P": "", "2031/PT": "", "2031/P1D1Y": "",
	} {
		if got, err := ParseInterval(text, time.UTC); (err == nil) != (want != "") || err == nil && got.String() != want {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

func TestPatternsReadWhatTheyPrint(t *testing.T) {
	zone := time.FixedZone("", -7*3600)
	at := time.Date(2031, 5, 6, 19, 8, 9, 120e6, zone).UnixMicro()
	for text, want := range map[string]string{
		"yyyyMMddHHmmssSSS":                      "20310506190809120",
		"EEEE, MMMM d, yy 'at' h:mm:ss.SS a''ZZ": "Tuesday, May 6, 31 at 7:08:09.12 PM'-07:00",
		"yyyy-DDD'T'kk:m:s.SSSSSSZ":              "2031-126T19:8:9.120000-0700",
	} {
		p, err := Compile(text, true)
		if read, ok := p.Parse(want, zone); err != nil || string(p.Append(nil, at, zone)) != want || !ok || read != at {
			t.Errorf("%s: printed %s, read %d, %v", text, p.Append(nil, at, zone), read-at, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("2031-05-06T07:08:09.5+02:00", "yyyy-MM-dd'T'HH:mm:ss.SZZ")
	f.Add("P1Y2M3W4DT5H6M7.8S/2031", "EEE MMM D h a ZZZ")
	f.Fuzz(func(t *testing.T, text, pattern string) {
		if at, ok := ParseISO(text, time.UTC); ok && max(at, -at) < 1<<62 {
			if again, _ := ParseISO(string(AppendISO(nil, at, time.UTC)), time.UTC); at-again < 0 || at-again >= Milli {
				t.Errorf("%q is read again as %d, not %d", text, again, at)
			}
		}
		if g, err := NewGrain(text, nil, time.UTC); err == nil {
			if b := g.Bucket(types.Day); b.Start > types.Day || b.End <= types.Day {
				t.Errorf("%q has the bucket %v", text, b)
			}
		}
		_, _ = ParseInterval(text, time.UTC)
		if p, err := Compile(pattern, true); err == nil {
			at, _ := p.Parse(text, time.UTC)
			p.Append(nil, at, time.UTC)
		}
	})
}
