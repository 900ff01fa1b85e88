// Package formattest helps the tests of file formats to make and read files.
package formattest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// An Opener is a text format's Open.
type Opener func(context.Context, format.Request, textio.Sizes) (format.Table, error)

// Save writes a file in a temporary folder, and returns its path.
func Save(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Options reads options written as "name=value name=first&second flag", with + for a space.
func Options(text string) (options []format.Option) {
	for word := range strings.FieldsSeq(text) {
		name, values, hasValues := strings.Cut(word, "=")
		option := format.Option{Name: name}
		if hasValues {
			option.Values = strings.Split(strings.ReplaceAll(values, "+", " "), "&")
		}
		options = append(options, option)
	}
	return options
}

// Rows scans every column with three workers. A NULL is given as "NULL".
func Rows(ctx context.Context, table format.Table) ([][]string, error) {
	var options format.ScanOptions
	for i := range table.Fields() {
		options.Fields = append(options.Fields, i)
	}
	scan, err := table.Scan(ctx, options)
	if err != nil {
		return nil, err
	}
	var (
		group    sync.WaitGroup
		mu       sync.Mutex
		morsels  = map[int][][]string{}
		failures [3]error
	)
	for worker := range failures {
		reader := scan.NewReader()
		group.Go(func() {
			for failures[worker] == nil {
				number, err := reader.Claim()
				if failures[worker] = err; number < 0 {
					return
				}
				var rows [][]string
				rows, failures[worker] = readMorsel(reader)
				mu.Lock()
				morsels[number] = rows
				mu.Unlock()
			}
		})
	}
	group.Wait()
	var rows [][]string
	for number := range len(morsels) {
		rows = append(rows, morsels[number]...)
	}
	return rows, errors.Join(append(failures[:], scan.Close())...)
}

func readMorsel(reader vector.Reader) (rows [][]string, err error) {
	for {
		b, err := reader.Next()
		if b == nil {
			return rows, err
		}
		for i := range b.Len {
			var row []string
			for _, v := range b.Columns {
				text := "NULL"
				if value := v.Value(i); !value.Null {
					text = string(types.AppendText(nil, v.Type(), value, nil))
				}
				row = append(row, text)
			}
			rows = append(rows, row)
		}
	}
}

// Read opens and scans as the engine does, and returns "name type, …" and a line
// for each row with | between its values, or else "ERROR code: message HINT: hint".
func Read(ctx context.Context, open Opener, request format.Request, sizes textio.Sizes) string {
	request.Threads = 3
	var rows [][]string
	table, err := open(ctx, request, sizes)
	if err == nil {
		table.Stats()
		rows, err = Rows(ctx, table)
	}
	if errors.Is(err, format.ErrGuessFailed) && table.Guessed() && !request.Thorough {
		request.Thorough = true
		return Read(ctx, open, request, sizes)
	}
	if err != nil {
		e := sqlerr.From(err)
		return "ERROR " + string(e.Code) + ": " + strings.ReplaceAll(e.Message, filepath.Dir(request.Paths[0])+"/", "") + " HINT: " + e.Hint
	}
	var columns []string
	for _, field := range table.Fields() {
		columns = append(columns, field.Name+" "+field.Type.String())
	}
	lines := []string{strings.Join(columns, ", ")}
	for _, row := range rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	return strings.Join(lines, "\n")
}

// Check reads with morsels of several sizes. An error needs only to start as wanted.
func Check(t *testing.T, open Opener, request format.Request, want string) {
	t.Helper()
	for _, morsel := range []int{1, 7, textio.UsualSizes.Morsel} {
		sizes := textio.UsualSizes
		sizes.Morsel = morsel
		got := Read(t.Context(), open, request, sizes)
		if got != want && (!strings.HasPrefix(want, "ERROR") || !strings.HasPrefix(got, want)) {
			t.Fatalf("with morsels of %d bytes, got\n%s\nwant\n%s", morsel, got, want)
		}
	}
}

// CheckAnyInput is the body of a fuzz target: whatever a file holds, it gives no
// internal error, and the same outcome however it is cut.
func CheckAnyInput(t *testing.T, open Opener, request format.Request) {
	t.Helper()
	small := textio.UsualSizes
	small.Morsel = 5
	whole, cut := Read(t.Context(), open, request, textio.UsualSizes), Read(t.Context(), open, request, small)
	failed := strings.HasPrefix(whole, "ERROR ") && strings.HasPrefix(cut, "ERROR ")
	if strings.HasPrefix(whole, "ERROR "+string(sqlerr.InternalError)) || whole != cut && !failed {
		t.Fatalf("read whole:\n%s\nread in pieces:\n%s", whole, cut)
	}
}
