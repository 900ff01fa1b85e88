package guess

import (
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func FuzzTimestampsAgreeWithTheInputFunction(f *testing.F) {
	for _, day := range []string{"2024-02-29T", "1900-01-01 ", "2023-02-29T", "2100-01-01T"} {
		for _, clock := range []string{"23:59:59", "24:00:00", "00:00:60", "00:60:00", "01:02:03.", "01:02:03.5", "01:02:03.123456", "01:02:03.1234567"} {
			for _, offset := range []string{"", "Z", "+01", "-03:30", "+16:00", "+01:60", "+0130", " UTC"} {
				f.Add(day + clock + offset)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, id := range []types.ID{types.Timestamp, types.Timestamptz} {
			for _, zone := range []*time.Location{time.UTC, time.FixedZone("", 7200)} {
				var got vector.Vector
				_, err := new(Converter).Convert(&got, new(Exact(types.Of(id), zone)), []string{text}, nil)
				if want, wantErr := types.Parse(types.Of(id), text, zone); (err == nil) != (wantErr == nil) || err == nil && got.Value(0).Int != want.Int {
					t.Fatalf("%q as %s: got %v, %v; want %v, %v", text, id, got.Value(0), err, want, wantErr)
				}
			}
		}
	})
}
