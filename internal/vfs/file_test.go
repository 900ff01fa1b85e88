package vfs

import (
	"bytes"
	"testing"
)

func TestLogEndsInZerosOnlyWhileOpen(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := Open(t.TempDir())
	check(err)
	defer func() { check(dir.Close()) }()
	var want []byte
	for round := range 2 {
		f, err := dir.Append("log", int64(len(want)))
		check(err)
		for i, size := range []int{8, 100, aheadBytes - 50, 100, 2 * aheadBytes, 8} {
			record := bytes.Repeat([]byte{byte(1 + i + 10*round)}, size)
			_, err = f.Write(record)
			check(err)
			check(f.Sync())
			want = append(want, record...)
			got, err := dir.ReadFile("log")
			if check(err); !bytes.Equal(bytes.TrimRight(got, "\x00"), want) {
				t.Fatalf("after write %d the file has %d bytes, which are not the %d written and zeros", i, len(got), len(want))
			}
		}
		check(f.Close())
		got, err := dir.ReadFile("log")
		if check(err); !bytes.Equal(got, want) {
			t.Fatalf("the closed file has %d bytes, want %d", len(got), len(want))
		}
	}
}
