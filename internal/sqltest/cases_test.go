package sqltest

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format/files"
	"github.com/tenondb/tenon/internal/sqltest/slt"
)

// sharedCases is beside the checkout.
const sharedCases = "../../../shared/cases/"

// recordTimeout turns a hang into the failure of one record.
const recordTimeout = time.Minute

var allFiles = engine.Files{Open: files.Open, Write: files.Write, NewWriter: files.NewWriter}

var allStrategies = []string{"auto", "build_left", "build_right", "symmetric", "index", "link", "merge", "hash"}

// spillingWork are values of work_mem under which everything spills, or most, or some.
var spillingWork = []string{"1B", "2kB", "256kB"}

func TestOwnCases(t *testing.T) { playFolder(t, "testdata", allStrategies) }

func TestJoinCases(t *testing.T) { playFolder(t, sharedCases+"joins", allStrategies) }

func TestPagingCases(t *testing.T) { playFolder(t, sharedCases+"paging", allStrategies) }

func TestSQLLogicCases(t *testing.T) { playFolder(t, sharedCases+"sqllogictest", []string{"auto"}) }

// playFolder makes a subtest for each file, and in it one such as "4-symmetric-2kB"
// for each number of threads and strategy, with its work_mem.
func playFolder(t *testing.T, folder string, strategies []string) {
	if _, err := os.Stat(folder); os.IsNotExist(err) {
		t.Skipf("%s is absent", folder)
	}
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".slt" {
			return err
		}
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			playFile(t, path, strategies)
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func playFile(t *testing.T, path string, strategies []string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	records, err := slt.Parse(string(text))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	reported := map[int]bool{} // a record is shown only for the first setting that it fails in
	for _, threads := range []int{1, 4} {
		for i, strategy := range strategies {
			// Each strategy spills under one of the thread counts, in one of the ways.
			work := "0"
			if (i+threads)%2 == 0 {
				work = spillingWork[(i/2+len(text))%len(spillingWork)]
			}
			t.Run(fmt.Sprintf("%d-%s-%s", threads, strategy, work), func(t *testing.T) {
				session := engine.New(engine.Options{Threads: threads, Files: allFiles}).NewSession()
				defer session.Close()
				if _, err := Query(t.Context(), session, "SET join_strategy = '"+strategy+"'; SET work_mem = '"+work+"'"); err != nil {
					t.Fatal(err)
				}
				for _, r := range records {
					ctx, cancel := context.WithTimeout(t.Context(), recordTimeout)
					err := Check(ctx, session, &r)
					cancel()
					if err != nil && !reported[r.Line] {
						reported[r.Line] = true
						t.Errorf("%s:%d: %.600s\n%v", filepath.Base(path), r.Line, r.SQL, err)
					} else if err != nil {
						t.Fail()
					}
				}
			})
		}
	}
}
