package store

import (
	"context"
	"fmt"
	"runtime"

	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vfs"
)

// Verify checks every checksum of the latest state, and returns a failure for each
// damaged run. The journal's were checked when it was opened.
func (s *Store) Verify() (runs int, failures []error) {
	state := s.Current()
	defer runtime.KeepAlive(state) // and with it the mappings
	for _, v := range state.Tables {
		for _, p := range v.Parts() {
			runs++
			if err := p.Run.VerifyAll(); err != nil {
				failures = append(failures, err)
			}
		}
	}
	return runs, failures
}

// Backup makes an empty directory a data directory with the latest state. Writes
// go on meanwhile. The journal is written last, so an unfinished copy does not open.
func (s *Store) Backup(ctx context.Context, to vfs.Dir) (err error) {
	names, err := to.List()
	if err != nil {
		return vfs.Failure(err)
	}
	if len(names) > 0 {
		return sqlerr.New(sqlerr.DuplicateFile, "cannot back up to %q: it is not empty", to.Path(""))
	}
	defer func() {
		for i := len(names) - 1; err != nil && i >= 0; i-- {
			_ = to.Remove(names[i]) // the failure that led here is the one to report
		}
		err = vfs.Failure(err)
	}()
	source := s.Current()
	defer runtime.KeepAlive(source) // and with it the mappings
	counters, err := s.idsOf(ctx, source)
	if err != nil {
		return err
	}
	state, err := source.withFilesCopied(ctx, func(run *segment.Run) (string, error) {
		name := fmt.Sprintf("%08d.run", len(names)+1)
		names = append(names, name)
		return name, vfs.WriteFile(to, name, run.Encode)
	})
	if err == nil {
		err = to.Sync() // the runs' names must last before the journal's can
	}
	if err == nil {
		names = append(names, journalName)
		err = writeJournal(to, state, counters)
	}
	return err
}
