package shell

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/engine"
)

func newTestRunner(t *testing.T, out io.Writer) *Runner {
	r := NewRunner(engine.New(engine.Options{}).NewSession(), Options{Format: CSV, Out: out, Err: io.Discard})
	if err := r.Text(t.Context(), `CREATE TABLE orders (id int NOT NULL, "Order Total" numeric(8,2)); CREATE VIEW open AS SELECT 1 AS one`); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestCommands(t *testing.T) {
	for line, want := range map[string]string{
		`\d`:         "Schema,Name,Type\npublic,open,view\npublic,orders,table\n",
		`\dt`:        "Schema,Name,Type\npublic,orders,table\n",
		`\d Orders;`: "Column,Type,Nullable\nid,integer,not null\nOrder Total,\"numeric(8,2)\",\"\"\n",
		`\d order`:   "ERROR 42P01: relation \"order\" does not exist\nHINT: Did you mean \"orders\"?\n",
		`\x`:         "ERROR 42601: invalid command \\x\nHINT: Try \\? for help.\n",
	} {
		var out strings.Builder
		if err := newTestRunner(t, &out).command(line); err != nil {
			out.WriteString(Report(err))
		}
		if out.String() != want {
			t.Errorf("%s: got %q, want %q", line, out.String(), want)
		}
	}
}

func TestCompletion(t *testing.T) {
	r := newTestRunner(t, io.Discard)
	for line, want := range map[string][]string{
		"SEL":             {"SELECT"},
		"select * from o": {"open", "orders"},
		"select o.ord":    {"order", "orders"},
		`select "Or`:      {`"Order Total"`},
		"SET join_s":      {"join_strategy"},
		"SET join_c":      {"join_cache", "join_collapse_limit"},
		`\t`:              {`\timing`},
	} {
		if got := r.complete(line); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestEachAnswerComesBeforeTheNextStatementIsRead(t *testing.T) {
	script, send := io.Pipe()
	results, out := io.Pipe()
	r := newTestRunner(t, out)
	done := make(chan error)
	go func() { done <- r.Script(t.Context(), script, "") }()
	if _, err := io.WriteString(send, "SELECT 1 AS first;"); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(results).ReadString('\n'); line != "first\n" {
		t.Errorf("got %q, %v", line, err)
	}
	if err := errors.Join(send.Close(), <-done); err != nil {
		t.Error(err)
	}
}

func TestProgressBarMakesWayForResults(t *testing.T) {
	var terminal strings.Builder
	bar := &progressBar{terminal: &terminal}
	bar.draw(0.5, 2*time.Second)
	if _, err := io.WriteString(yieldingWriter{bar, &terminal}, "result"); err != nil {
		t.Fatal(err)
	}
	bar.draw(0.6, 3*time.Second)
	if got := terminal.String(); !strings.Contains(got, " 50% ") || !strings.HasSuffix(got, "2.0 s"+eraseLine+"result") {
		t.Errorf("got %q", got)
	}
}
