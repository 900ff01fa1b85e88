package tenon_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const program = `package main

import (
	"database/sql"
	"fmt"

	_ "github.com/tenondb/tenon"
)

func main() {
	db, _ := sql.Open("tenon", "")
	var n int
	err := db.QueryRow("SELECT $1 * 7", 6).Scan(&n)
	fmt.Println(n, err)
}
`

func TestFromAnotherModule(t *testing.T) {
	root, err := os.Getwd()
	must(t, err)
	requirements, err := os.ReadFile("go.mod")
	must(t, err)
	sums, err := os.ReadFile("go.sum")
	must(t, err)
	const path = "github.com/tenondb/tenon"
	module := strings.Replace(string(requirements), path, "example.com/user", 1) + "\nrequire " + path + " v0.0.0\nreplace " + path + ` => "` + root + "\"\n"
	dir := t.TempDir()
	for name, text := range map[string]string{"go.mod": module, "go.sum": string(sums), "main.go": program} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	run := exec.CommandContext(t.Context(), "go", "run", ".")
	run.Dir, run.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "CGO_ENABLED=0")
	if out, err := run.CombinedOutput(); err != nil || string(out) != "42 <nil>\n" {
		t.Errorf("%v: %s", err, out)
	}
}
