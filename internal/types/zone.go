package types

import (
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must not depend on the host
	"unicode"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// abbreviations gives the minutes east of UTC of the usual zone abbreviations.
var abbreviations = map[string]int{
	"z": 0, "utc": 0, "gmt": 0, "zulu": 0, "wet": 0, "west": 60, "bst": 60, "cet": 60, "cest": 120, "eet": 120,
	"eest": 180, "ist": 120, "sast": 120, "msk": 180, "hkt": 480, "sgt": 480, "awst": 480, "jst": 540, "kst": 540,
	"acst": 570, "aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780, "brt": -180, "nst": -210, "adt": -180,
	"ast": -240, "edt": -240, "est": -300, "cdt": -300, "cst": -360, "mdt": -360, "mst": -420, "pdt": -420,
	"pst": -480, "akdt": -480, "akst": -540, "hst": -600,
}

var loadedZones sync.Map // lower-case name to *time.Location

// LoadZone returns the zone with an IANA name, an abbreviation, or a POSIX
// offset such as UTC+3, which lies west of Greenwich.
func LoadZone(name string) (*time.Location, error) {
	key := strings.ToLower(name)
	if key == "utc" {
		return time.UTC, nil
	}
	if zone, ok := loadedZones.Load(key); ok {
		return zone.(*time.Location), nil
	}
	zone := findZone(name, key)
	if zone == nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
	}
	loadedZones.Store(strings.Clone(key), zone)
	return zone, nil
}

func findZone(name, lower string) *time.Location {
	upper := strings.Clone(strings.ToUpper(name))
	if minutes, ok := abbreviations[lower]; ok {
		return time.FixedZone(upper, minutes*60)
	}
	if offset, ok := parseOffset(strings.TrimLeftFunc(lower, unicode.IsLetter)); ok {
		return time.FixedZone(upper, int(-offset/Second))
	}
	if lower == "" || lower == "local" {
		return nil
	}
	title := []byte(lower)
	for i, c := range title {
		if c >= 'a' && c <= 'z' && (i == 0 || strings.IndexByte("/_-", title[i-1]) >= 0) {
			title[i] -= 'a' - 'A'
		}
	}
	spelled := strings.NewReplacer("Us/", "US/", "/Utc", "/UTC", "/Gmt", "/GMT", "_Of_", "_of_").Replace(string(title))
	for _, candidate := range []string{strings.Clone(name), spelled, upper} {
		if zone, err := time.LoadLocation(candidate); err == nil {
			return zone
		}
	}
	return nil
}

// parseOffset reads [+-]h[h][[:]mm[:ss]] as microseconds.
func parseOffset(s string) (offset int64, ok bool) {
	s, negative := cutSign(s)
	if len(s) > 2 && !strings.Contains(s, ":") {
		s = s[:len(s)-2] + ":" + s[len(s)-2:]
	}
	unit := Hour
	for part := range strings.SplitSeq(s, ":") {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil || n > 59 || unit < Second {
			return 0, false
		}
		offset, unit = offset+int64(n)*unit, unit/60
	}
	if ok = offset < 16*Hour; negative {
		offset = -offset
	}
	return offset, ok
}

// ZoneOffset returns the microseconds by which zone is ahead of UTC at a moment.
func ZoneOffset(utc int64, zone *time.Location) int64 {
	if zone == nil || zone == time.UTC {
		return 0
	}
	_, seconds := time.UnixMicro(utc).In(zone).Zone()
	return int64(seconds) * Second
}

// ToLocal returns what the clocks of zone read at a moment.
func ToLocal(utc int64, zone *time.Location) int64 {
	if Of(Timestamp).IsInfinite(utc) {
		return utc
	}
	return utc + ZoneOffset(utc, zone)
}

// ToUTC is the inverse of ToLocal. As in PostgreSQL, a reading that the clocks
// repeat takes the later offset, and one that they skip takes the earlier.
func ToUTC(local int64, zone *time.Location) int64 {
	if Of(Timestamp).IsInfinite(local) {
		return local
	}
	if after := ZoneOffset(local+Day, zone); ZoneOffset(local-after, zone) == after {
		return local - after
	}
	return local - ZoneOffset(local-Day, zone)
}
