package sqlerr

import (
	"log/slog"
	"strings"
	"testing"
)

func TestAPanicIsLoggedWithItsStack(t *testing.T) {
	var logged strings.Builder
	slog.New(slog.NewTextHandler(&logged, nil)).Warn("failed", "error", Guard(func() error { panic("a fault") }))
	for _, part := range []string{"a fault", "XX000", t.Name()} {
		if !strings.Contains(logged.String(), part) {
			t.Errorf("%q is not in %s", part, &logged)
		}
	}
}
