package guess

import (
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func decide(cells []string) (Reading, bool) {
	columns, rules := make([]Column, 1), new(Rules)
	for _, cell := range cells {
		var later Column
		later.Observe(rules, cell)
		columns[0].Merge(&later)
	}
	reading, err := columns[0].Decide(rules, MarksOf(columns), types.Type{})
	return reading, err == nil
}

func convert(t *testing.T, r *Reading, cells []string) string {
	var v vector.Vector
	if row, err := new(Converter).Convert(&v, r, cells, nil); err != nil {
		t.Fatalf("%q as %s: %v", cells[row], r.Type, err)
	}
	texts := make([]string, len(cells))
	for i := range cells {
		if value := v.Value(i); !value.Null {
			texts[i] = string(types.AppendText(nil, r.Type, value, nil))
		}
	}
	return strings.Join(texts, "|")
}

func TestGuesses(t *testing.T) {
	for cells, want := range map[string]string{
		"1| -2 |+3|0|−4|":                      "bigint 1|-2|3|0|-4|",
		"-9223372036854775808":                 "bigint -9223372036854775808",
		"9223372036854775808|1":                "numeric(38,0) 9223372036854775808|1",
		"1.5|-.25|3":                           "numeric(18,2) 1.50|-0.25|3.00",
		"123456789012345678.5|1":               "numeric(38,1) 123456789012345678.5|1.0",
		"1." + strings.Repeat("0", 39):         "double precision 1",
		"1e3|NaN|-Infinity|2.5":                "double precision 1000|NaN|-Infinity|2.5",
		"1,234.5|1,000":                        "numeric(18,1) 1234.5|1000.0",
		"1,234,567":                            "bigint 1234567",
		"1.234,5|0,125":                        "numeric(18,3) 1234.500|0.125",
		"1 234,5|2\u00a0000":                   "numeric(18,1) 1234.5|2000.0",
		"1'234.50":                             "numeric(18,2) 1234.50",
		"TRUE|false":                           "boolean t|f",
		"t|f":                                  "boolean t|f",
		"2024-02-29|2024/1/2|1066-10-14":       "date 2024-02-29|2024-01-02|1066-10-14",
		"13/01/2024|01/02/2024":                "date 2024-01-13|2024-02-01",
		"1/13/2024|1/2/2024":                   "date 2024-01-13|2024-01-02",
		"01.02.2024|3 Feb 2024|March 4, 2024":  "date 2024-02-01|2024-02-03|2024-03-04",
		"2024-01-02|2024-01-02 12:30:01.5 AM":  "timestamp without time zone 2024-01-02 00:00:00|2024-01-02 00:30:01.5",
		"2024-01-02T03:04:05+0530":             "timestamp with time zone 2024-01-01 21:34:05+00",
		"01:02:03":                             "time without time zone 01:02:03",
		"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11": "uuid a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
	} {
		list := strings.Split(cells, "|")
		r, ok := decide(list)
		if !ok {
			t.Errorf("%s is in doubt", cells)
		} else if got := r.Type.String() + " " + convert(t, &r, list); got != want {
			t.Errorf("%s: got %s, want %s", cells, got, want)
		}
	}
}

func TestWhatStaysText(t *testing.T) {
	for _, cells := range []string{
		"1|007", "00.5", "+4930123456", "1|n/a", "1.5|2,5", "12,34,567", "320 319", "192.168.100.200", "Nan", "1e999", "1e-999", "0x1F", "1_000",
		strings.Repeat("9", 39), "f|f", "F|T", "yes|no", "12:30", "2024-02-30", "01/02/03", "13/01/2024|01/13/2024",
		"2024-01-02 03:04|2024-01-02 03:04Z", "today",
	} {
		if r, ok := decide(strings.Split(cells, "|")); !ok || r.Type.ID != types.Text {
			t.Errorf("%s: got %s, certain: %v", cells, r.Type, ok)
		}
	}
}

func TestWhatIsInDoubt(t *testing.T) {
	for _, cells := range []string{"1,234", "5|1.234", "01/02/2024", "1-2-2024 10:00"} {
		if r, ok := decide(strings.Split(cells, "|")); ok {
			t.Errorf("%s was taken for %s", cells, r.Type)
		}
	}
}

// Whatever is guessed can be read, and the tight loops agree with PostgreSQL's rules.
func FuzzConvert(f *testing.F) {
	f.Add("-12.50", "1 000,5")
	f.Add("2024-02-29", "1/13/2024 1:02 pm +01")
	f.Fuzz(func(t *testing.T, a, b string) {
		if types.CheckText(a) != nil || types.CheckText(b) != nil {
			return
		}
		if r, ok := decide([]string{a, b}); ok {
			convert(t, &r, []string{a, b})
		}
		for _, typ := range []types.Type{types.Of(types.Int4), types.Decimal(6, 2), types.Decimal(30, 3), types.Of(types.Date), {ID: types.Char, Length: 3}} {
			var v vector.Vector
			r := Exact(typ, nil)
			want, wantErr := types.Parse(typ, a, nil)
			if _, err := new(Converter).Convert(&v, &r, []string{a}, nil); (err == nil) != (wantErr == nil) || err == nil && v.Value(0) != want {
				t.Errorf("%q as %s: got %v, %v; want %v, %v", a, typ, v.Value(0), err, want, wantErr)
			}
		}
	})
}
