package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tenon": main}) }

func TestScripts(t *testing.T) { testscript.Run(t, testscript.Params{Dir: "testdata"}) }

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"4096": 4096, "512MB": 512 << 20, "1.5 GiB": 3 << 29, "2k": 2048,
		"": 0, "0": 0, "-1GB": 0, "GB": 0, "1BB": 0, "NaN": 0, "1e30TB": 0,
	} {
		if got, err := parseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}

func FuzzParseSize(f *testing.F) {
	f.Add("1.5 GiB")
	f.Fuzz(func(t *testing.T, text string) {
		if size, err := parseSize(text); err == nil && size < 1 {
			t.Errorf("%q is %d bytes", text, size)
		}
	})
}
