package slt

import (
	"testing"
)

func TestMatches(t *testing.T) {
	for _, test := range []struct {
		want, got string
		same      bool
	}{
		{"a\t0.3333333333333333", "a\t0.333333333333", true},
		{"2.0000", "2", true},
		{"0.333", "0.334", false},
		{"10000000000000", "10000000000001", false},
		{"1\t2", "1", false},
		{"1 rows hashing to b026324c6904b2a9cb4b88d6d61c81d1", "1", true},
		{"1 rows hashing to b026324c6904b2a9cb4b88d6d61c81d1", "2", false},
	} {
		r := Record{Kind: OrderedQuery, Want: []string{test.want}}
		if r.Matches([]string{test.got}) != test.same {
			t.Errorf("%q against %q: want %v", test.got, test.want, test.same)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("# Why.\nstatement error 22012\nSELECT 1 / 0\n\n\nquery rowsort\nSELECT\n1\n----\n1\n")
	f.Fuzz(func(t *testing.T, text string) {
		records, err := Parse(text)
		if err != nil {
			return
		}
		again, err := Parse(Format(records))
		if err != nil || Format(again) != Format(records) {
			t.Errorf("%q does not read back: %v", Format(records), err)
		}
	})
}
