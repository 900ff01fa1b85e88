package types

import (
	"bytes"
	"math/big"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// textForms holds PostgreSQL's output, or SQLSTATE, for each input.
var textForms = []struct {
	typ      Type
	in, want string
}{
	{Of(Bool), " YES ", "t"},
	{Of(Int2), "32768", "22003"},
	{Of(Int4), "0x1F", "31"},
	{Of(Int8), "1_000", "1000"},
	{Of(Float4), "1234567", "1.234567e+06"},
	{Of(Float8), "1e-400", "22003"},
	{Decimal(5, 2), "-1.005", "-1.01"},
	{Decimal(5, 2), "999.995", "22003"},
	{Decimal(38, 1), "1e36", "1000000000000000000000000000000000000.0"},
	{AnyNumeric(), "1.25e1", "12.5"},
	{Type{ID: Char, Length: 3}, "é", "é  "},
	{Type{ID: Varchar, Length: 2}, "abc", "22001"},
	{Of(Bytea), `a\001`, `\x6101`},
	{Of(UUID), "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	{Of(Date), "Jan 8, 1999", "1999-01-08"},
	{Of(Date), "0044-03-15 BC", "0044-03-15 BC"},
	{Of(Date), "2021-02-29", "22008"},
	{Of(Time), "4:05 PM", "16:05:00"},
	{Of(Timestamp), "-infinity", "-infinity"},
	{Of(Timestamptz), "2020-01-01T10:00:00.5+05:30", "2020-01-01 04:30:00.5+00"},
	{Of(Timestamptz), "2021-11-07 01:30 America/New_York", "2021-11-07 06:30:00+00"},
	{Of(Interval), "1.5 months -20 days 1:02", "1 mon -5 days +01:02:00"},
	{Of(Interval), "P1Y2MT3M", "1 year 2 mons 00:03:00"},
	{Of(JSON), "{", "22P02"},
	{Of(JSONB), `{"bb":1,"c":[1e2,-0.0],"bb":"\u00e9"}`, `{"c": [100, 0.0], "bb": "é"}`},
	{ArrayOf(Of(Text)), `{ a b , NULL,"null","\""}`, `{"a b",NULL,"null","\""}`},
	{ArrayOf(Of(Int4)), "{1,}", "22P02"},
}

func TestTextForms(t *testing.T) {
	for _, c := range textForms {
		var got string
		if v, err := Parse(c.typ, c.in, time.UTC); err != nil {
			got = string(sqlerr.From(err).Code)
		} else {
			got = string(AppendText(nil, c.typ, v, time.UTC))
		}
		if got != c.want {
			t.Errorf("%s %q: got %q, want %q", c.typ, c.in, got, c.want)
		}
	}
}

// FuzzParse checks that whatever is read prints as text that reads the same.
func FuzzParse(f *testing.F) {
	for i, c := range textForms {
		f.Add(uint8(i), c.in)
	}
	f.Fuzz(func(t *testing.T, which uint8, in string) {
		typ := textForms[int(which)%len(textForms)].typ
		v, err := Parse(typ, in, time.UTC)
		if err != nil {
			return
		}
		printed := string(AppendText(nil, typ, v, time.UTC))
		again, err := Parse(typ, printed, time.UTC)
		if err != nil || !bytes.Equal(AppendKey(nil, typ, v), AppendKey(nil, typ, again)) {
			t.Fatalf("%s %q prints as %q, which reads as %v, %v", typ, in, printed, again, err)
		}
	})
}

func TestKeysOrderAsValuesDo(t *testing.T) {
	for typ, ascending := range map[Type][]string{
		Of(Float8):        {"-inf", "-1", "0", "1e-300", "inf", "nan"},
		Of(Interval):      {"-1 day", "23:00", "1 day", "1 mon", "31 days"},
		Of(JSONB):         {"[]", "null", `"a"`, "-10", "-9.5", "0", "0.5", "10", "false", "[2]", "[1,1]", "{}"},
		ArrayOf(Of(Text)): {"{}", `{""}`, "{a}", "{a,b}", "{a,NULL}", "{ab}", "{NULL}"},
	} {
		for i := 1; i < len(ascending); i++ {
			a, errA := Parse(typ, ascending[i-1], nil)
			b, errB := Parse(typ, ascending[i], nil)
			if errA != nil || errB != nil || Compare(typ, a, b) >= 0 || bytes.Compare(AppendKey(nil, typ, a), AppendKey(nil, typ, b)) >= 0 {
				t.Errorf("%s: %s is not before %s (%v, %v)", typ, ascending[i-1], ascending[i], errA, errB)
			}
		}
	}
}

func TestCalendarAgreesWithGo(t *testing.T) {
	for date := int64(MinDate); date < 3e6; date += 37 {
		year, month, day := Civil(date)
		y, m, d := time.Unix(date*86400, 0).UTC().Date()
		if year != int64(y) || month != int64(m) || day != int64(d) || DateOf(year, month, day) != date {
			t.Fatalf("day %d is %d-%d-%d, want %d-%d-%d", date, year, month, day, y, m, d)
		}
	}
}

func FuzzInt128(f *testing.F) {
	f.Add(int64(-5), uint64(7), int64(0), uint64(3))
	f.Add(int64(1)<<40, uint64(1), int64(-1), uint64(1)<<63)
	f.Fuzz(func(t *testing.T, xHi int64, xLo uint64, yHi int64, yLo uint64) {
		x, y := Int128{Hi: xHi, Lo: xLo}, Int128{Hi: yHi, Lo: yLo}
		if !x.HasDigits(MaxPrecision) || !y.HasDigits(MaxPrecision) || y.Sign() == 0 {
			return
		}
		want, fits := FromBig(new(big.Int).Mul(x.Big(), y.Big()))
		if got, ok := x.Mul(y); ok != fits || ok && got != want {
			t.Errorf("%v * %v = %v, %v", x.Big(), y.Big(), got.Big(), ok)
		}
		wantQ, wantR := new(big.Int).QuoRem(x.Big(), y.Big(), new(big.Int))
		if q, r := x.QuoRem(y); q.Big().Cmp(wantQ) != 0 || r.Big().Cmp(wantR) != 0 {
			t.Errorf("%v / %v = %v, remainder %v", x.Big(), y.Big(), q.Big(), r.Big())
		}
	})
}
