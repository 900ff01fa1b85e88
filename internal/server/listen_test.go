package server

import (
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/sqlerr"
)

func TestAnAddressInUseNamesTheFlags(t *testing.T) {
	first, err := listen("127.0.0.1:0", false)
	must(t, err)
	defer func() { must(t, first.Close()) }()
	if _, err := listen(first.Addr().String(), false); err == nil || !strings.Contains(sqlerr.From(err).Hint, "--pg") {
		t.Errorf("got %v", err)
	}
}
