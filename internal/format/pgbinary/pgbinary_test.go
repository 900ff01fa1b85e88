package pgbinary

import (
	"encoding/hex"
	"testing"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// The bytes are those of PostgreSQL's numeric_send.
func TestNumeric(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0000000000000000", "0.00": "0000000000000002", "-1.5": "000200004000000100011388", "10000": "00010001000000000001",
		"0.00001": "0001fffe0000000503e8", "12345.67890": "0003000100000005000109291a85",
		"99999999999999999999999999999999999999": "000a0009000000000063270f270f270f270f270f270f270f270f270f",
	} {
		typ, v, _ := types.ParseDecimal(text)
		data := Append(nil, typ, v)
		if got := hex.EncodeToString(data); got != want {
			t.Errorf("%s: got %s", text, got)
		}
		padded, _ := NumericText(data)
		if backType, back, err := types.ParseDecimal(padded); backType != typ || back != v {
			t.Errorf("%s came back as %s, %v", text, padded, err)
		}
	}
}

// The bytes are those of PostgreSQL's interval_send.
func TestInfiniteIntervalsAreRefused(t *testing.T) {
	for _, sent := range []string{"7fffffffffffffff7fffffff7fffffff", "80000000000000008000000080000000"} {
		data, _ := hex.DecodeString(sent)
		if v, err := Decode(types.Of(types.Interval), data); err == nil || sqlerr.From(err).Code != sqlerr.FeatureNotSupported {
			t.Errorf("%s: got %v, %v", sent, v, err)
		}
	}
}

// What is decoded can be printed, and is the same after another round.
func FuzzDecode(f *testing.F) {
	for _, id := range []types.ID{types.Int8, types.Numeric, types.Timestamp, types.JSONB} {
		f.Add(types.Of(id).OID(), []byte("\x00\x00\x00\x00\x00\x00\x00\x01"))
	}
	numbers := types.ArrayOf(types.AnyNumeric())
	v, _ := types.Parse(numbers, "{1.5,NULL}", nil)
	f.Add(numbers.OID(), Append(nil, numbers, v))
	f.Fuzz(func(t *testing.T, oid uint32, data []byte) {
		typ, known := types.ByOID(oid)
		v, err := Decode(typ, data)
		if !known || err != nil {
			return
		}
		again, err := Decode(typ, Append(nil, typ, v))
		if want := string(types.AppendText(nil, typ, v, nil)); err != nil || string(types.AppendText(nil, typ, again, nil)) != want {
			t.Errorf("%s %s came back as %v, %v", typ, want, again, err)
		}
	})
}

func FuzzCopy(f *testing.F) {
	f.Add([]byte(opening + "\x00\x02\x00\x00\x00\x04\x00\x00\x00\x07\xff\xff\xff\xff" + closing))
	target := []format.Field{{Type: types.Of(types.Int4)}, {Type: types.Of(types.Text)}}
	f.Fuzz(func(t *testing.T, data []byte) {
		table, err := Open(format.Request{Data: data, Target: target})
		if err != nil {
			return
		}
		scan, _ := table.Scan(t.Context(), format.ScanOptions{Fields: []int{1}})
		reader := scan.NewReader()
		if morsel, _ := reader.Claim(); (morsel == 0) != (table.Stats().Rows() > 0) {
			t.Fatalf("morsel %d of %v rows", morsel, table.Stats().Rows())
		}
		if b, err := reader.Next(); err == nil && b != nil && float64(b.Len) > table.Stats().Rows() {
			t.Errorf("%d of %v rows", b.Len, table.Stats().Rows())
		}
	})
}

// A column is decoded as each of its values would be.
func FuzzDecoder(f *testing.F) {
	all := []types.Type{
		types.Of(types.Int4), types.Of(types.Int8), types.Of(types.Float8), types.Of(types.Text), {ID: types.Char, Length: 3}, {ID: types.Varchar, Length: 3},
		types.Decimal(4, 0), types.Decimal(10, 2), types.Decimal(18, 5),
	}
	for i := range all {
		for _, text := range []string{"0", "-1.50", "10000", "0.00001", "9999999999999.99999", "12345678.99"} {
			typ, v, _ := types.ParseDecimal(text)
			f.Add(uint8(i), Append(nil, typ, v))
		}
		f.Add(uint8(i), []byte("ab  "))
	}
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		typ := all[int(choice)%len(all)]
		want, refusal := Decode(typ, data)
		b, _, err := NewDecoder([]format.Field{{Type: typ}}).Decode(append(be.AppendUint32([]byte{0, 1}, uint32(len(data))), data...), 1, 1)
		if (err == nil) != (refusal == nil) || err == nil && types.Compare(typ, b.Columns[0].Value(0), want) != 0 {
			t.Errorf("%s: got %v, want %v, %v", typ, err, want, refusal)
		}
	})
}
