package segment

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

var sampleColumns = []struct {
	typ   types.Type
	value func(n int) types.Value
}{
	{types.Of(types.Int8), func(n int) types.Value { return types.Value{Int: int64(n) - 7} }},
	{types.Of(types.Int8), func(n int) types.Value { return types.Value{Int: int64(n % 200)} }},
	{types.Of(types.Int8), func(n int) types.Value { return types.Value{Int: int64(n * 9 % 60000), Null: n%5 == 0} }},
	{types.Of(types.Int8), func(n int) types.Value { return types.Value{Int: math.MinInt64 + int64(n)<<50} }},
	{types.Of(types.Int8), func(n int) types.Value { return types.Value{Int: int64(n*1999 - 7), Null: n%13 == 0} }},
	{types.Of(types.Int4), func(int) types.Value { return types.Null }},
	{types.Of(types.Float8), func(n int) types.Value { return types.Value{Float: float64(n) / -3} }},
	{types.Decimal(38, 0), func(n int) types.Value { return types.Value{Wide: types.Int128{Lo: 5, Hi: int64(n / 6000)}} }},
	{types.Of(types.Text), func(n int) types.Value { return types.Value{Str: strings.Repeat("ab", n%4), Null: n%7 == 0} }},
	{types.Of(types.Text), func(n int) types.Value { return types.Value{Str: strconv.Itoa(n), Null: n == 3} }},
	{types.Of(types.Text), func(int) types.Value { return types.Null }},
	{types.Of(types.Text), func(n int) types.Value {
		return types.Value{Str: strings.Repeat("compressible text ", n%5) + strconv.Itoa(n), Null: n%11 == 0}
	}},
	{types.Of(types.Text), func(n int) types.Value { // a few are too long for the offsets of their neighbours
		return types.Value{Str: strings.Repeat("x", n%1000/999*600000) + strconv.Itoa(n)}
	}},
}

func sampleTypes() (all []types.Type) {
	for _, c := range sampleColumns {
		all = append(all, c.typ)
	}
	return all
}

func encodedSample(t testing.TB, sizes ...int) []byte {
	builder, b, n := NewBuilder(sampleTypes(), nil), vector.NewBatch(len(sampleColumns)), 0
	var segments []*Segment
	for _, size := range sizes {
		for end := n + size; n < end; n += b.Len {
			b.Len = min(end-n, 1500)
			for i, c := range sampleColumns {
				b.Columns[i].Reset(c.typ, b.Len)
				for row := range b.Len {
					b.Columns[i].Set(row, c.value(n+row))
				}
			}
			builder.Append(b)
		}
		s, err := builder.Finish()
		if err != nil {
			t.Fatal(err)
		}
		segments = append(segments, s)
	}
	var out bytes.Buffer
	run, err := NewRun(NewChain(segments), nil).ForFile(1)
	if err == nil {
		err = run.Encode(&out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestEveryEncodingReadsBackAcrossSegments(t *testing.T) {
	run, err := Decode("sample", encodedSample(t, 1, 5000, 2048, 3), Shape{Columns: sampleTypes()})
	if err == nil {
		err = run.VerifyAll()
	}
	if err != nil {
		t.Fatal(err)
	}
	var rows []int32
	for _, row := range rand.New(rand.NewPCG(1, 1)).Perm(run.Rows()) {
		rows = append(rows, int32(row))
	}
	var gathered, spanned vector.Vector
	for field, c := range sampleColumns {
		for start := 0; start < len(rows); start += 1000 {
			part := rows[start:min(start+1000, len(rows))]
			gathered.SetView(c.typ, run.Column(field), part, false)
			spanned.SetSpan(c.typ, run.Column(field), start, len(part))
			for i, row := range part {
				for n, got := range map[int]types.Value{int(row): gathered.Value(i), start + i: spanned.Value(i)} {
					if want := c.value(n); got != want && (!got.Null || !want.Null) {
						t.Fatalf("column %d, row %d: got %v, want %v", field, n, got, want)
					}
				}
			}
		}
	}
}

func TestFetchingASegmentGetsAllOfItAndLittleElse(t *testing.T) {
	whole, shape := encodedSample(t, 3000, 3000, 3000), Shape{Columns: sampleTypes()}
	present, fetched := make([]byte, len(whole)), 0
	shape.Fetch = func(start, end int) error {
		fetched += copy(present[start:end], whole[start:end])
		return nil
	}
	run, err := Decode("sample", present, shape)
	if err == nil {
		err = run.Fetch(1)
	}
	if err != nil || fetched > len(whole)/2 {
		t.Fatalf("%d of %d bytes were fetched: %v", fetched, len(whole), err)
	}
	run.pages.fetch = nil
	for field := range sampleColumns {
		if err := run.Segments[1].Verify(field); err != nil {
			t.Error(err)
		}
	}
}

func TestLongTextIsCompressed(t *testing.T) {
	run, err := Decode("sample", encodedSample(t, 5000), Shape{Columns: sampleTypes()})
	if err != nil {
		t.Fatal(err)
	}
	// The compressible column has some 180,000 bytes of text.
	if saved := run.PlainBytes() - run.Bytes(); saved < 120000 {
		t.Errorf("%d bytes were saved", saved)
	}
}

func TestALaterFormatIsRefusedByNumber(t *testing.T) {
	data := encodedSample(t, 2)
	data[len(magic)] = formatVersion + 1
	if _, err := Decode("sample", data, Shape{Columns: sampleTypes()}); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encodedSample(f, 2, 9))
	f.Fuzz(func(t *testing.T, data []byte) {
		run, err := Decode("fuzzed", bytes.Clone(data), Shape{Columns: sampleTypes()})
		if err == nil {
			err = run.VerifyAll()
		}
		if err != nil && !strings.Contains(err.Error(), "fuzzed") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
