// Package testneeds owns what a test does when a service or program is not there.
package testneeds

import (
	"os"
	"os/exec"
	"testing"
)

// Absent skips the test, or fails it where all services are required, as in CI.
func Absent(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("TENON_TEST_SERVICES") == "required" {
		t.Fatalf("%s is absent", what)
	}
	t.Skipf("%s is absent", what)
}

// Program returns where one is on the PATH, or else calls Absent.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Absent(t, "the program "+name)
	}
	return path
}
