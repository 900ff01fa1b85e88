package main

import (
	"bufio"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// Each transaction adds rows under its number and moves a counter to it. Every
// seventh is large enough for a file of its own.
func transaction(n int) string {
	return fmt.Sprintf(`BEGIN;
		INSERT INTO rows SELECT %[1]d, i FROM generate_series(1, CASE WHEN %[1]d %% 7 = 0 THEN 20000 ELSE 3 END) i;
		UPDATE counter SET n = %[1]d;
		COMMIT;
		SELECT %[1]d AS acknowledged;
	`, n)
}

func TestKillLosesNothingAcknowledged(t *testing.T) {
	dir := t.TempDir()
	sql := func(args ...string) *exec.Cmd {
		return exec.Command("tenon", append([]string{"sql", "--data", dir, "--format", "csv"}, args...)...)
	}
	query := func(text string) string {
		out, err := sql("-c", text).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", text, err, out)
		}
		_, row, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
		return row
	}
	query("CREATE TABLE rows (n int, i int, PRIMARY KEY (n, i)); CREATE TABLE counter AS SELECT 0 AS n")
	committed := 0
	for round := range 8 {
		var script strings.Builder
		for n := range 500 {
			script.WriteString(transaction(committed + 1 + n))
		}
		writer := sql()
		writer.Stdin = strings.NewReader(script.String())
		out, err := writer.StdoutPipe()
		if err == nil {
			err = writer.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		acknowledged := committed
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if n, err := strconv.Atoi(lines.Text()); err == nil {
				acknowledged = n
			}
			if acknowledged == committed+1 && round == 0 {
				if refusal, _ := sql("-c", "SELECT 1").CombinedOutput(); !strings.Contains(string(refusal), fmt.Sprint("in use by process ", writer.Process.Pid)) {
					t.Errorf("a second process got %q", refusal)
				}
			}
			if acknowledged > committed+3+2*round {
				_ = writer.Process.Kill() // it may be dead already
			}
		}
		if writer.Wait() == nil {
			t.Fatal("the writer ended before it was killed")
		}
		if committed, err = strconv.Atoi(query("SELECT n FROM counter")); err != nil || committed < acknowledged {
			t.Fatalf("%d was acknowledged, and the counter is %d: %v", acknowledged, committed, err)
		}
		want := fmt.Sprintf("%d,%d", committed, 3*committed+19997*(committed/7))
		if got := query("SELECT max(n), count(*) FROM rows"); got != want {
			t.Fatalf("round %d: got %s, want %s", round, got, want)
		}
	}
}
