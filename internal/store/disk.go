package store

import (
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs"
)

const (
	journalName = "journal"
	// The journal is rewritten when its commits outgrow this and its first frame.
	checkpointBytes = 32 << 20
)

var runName = regexp.MustCompile(`^(\d+)\.run$`)

// Owns reports whether a file of that name belongs to a data directory.
func Owns(name string) bool { return name == journalName || runName.MatchString(name) }

// A disk is a data directory in use. The journal's fields are guarded by
// Store.serial.
type disk struct {
	dir     vfs.Dir
	journal vfs.File // nil until it is next needed
	// size is where the journal's acknowledged frames end, and base its first.
	size, base int64
	changed    bool // since the last checkpoint
	// inDoubt says that a failed write may have left a whole frame behind.
	inDoubt bool
	// dropped are the files of tables that the journal's last catalog lacks.
	dropped []string
	next    *checkpoint // nil unless one is being written

	mu       sync.Mutex
	lastFile int64
	// files are the run files that exist. Those pending are in no state yet.
	files, pending map[string]bool
	spent          []string // no journal needs them
	mappings       map[string]mapping
}

// persist writes a run to a new file, and returns it as mapped from there. The
// caller must release the file.
func (d *disk) persist(v *table.Version, run *segment.Run) (*segment.Run, error) {
	d.mu.Lock()
	d.lastFile++
	name := fmt.Sprintf("%08d.run", d.lastFile)
	d.files[name], d.pending[name] = true, true
	d.mu.Unlock()
	err := vfs.WriteFile(d.dir, name, run.Encode)
	if err == nil {
		err = d.dir.Sync()
	}
	if err == nil {
		run, err = d.mapRun(v, name)
	}
	if err != nil {
		d.release([]string{name}, true)
	}
	return run, err
}

// release ends the pending of files, and removes them if no record names them.
func (d *disk) release(names []string, unused bool) {
	for _, name := range names {
		d.mu.Lock()
		delete(d.pending, name)
		d.mu.Unlock()
		if unused {
			d.remove(name)
		}
	}
}

// remove forgets a file even if it cannot remove it: the next start tries again.
func (d *disk) remove(name string) {
	_ = d.dir.Remove(name)
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.files, name)
}

// noteDropped is told of each commit once it is durable.
func (d *disk) noteDropped(before, after *State) {
	for id, v := range before.Tables {
		if after.Tables[id] != nil {
			continue
		}
		for _, p := range v.Parts() {
			if p.Run.File != "" {
				d.dropped = append(d.dropped, p.Run.File)
			}
		}
	}
}

// removeDropped needs no checkpoint, for which a full disk has no room: a replay
// does not read these files.
func (d *disk) removeDropped() {
	for _, name := range d.dropped {
		d.remove(name)
	}
	d.dropped = nil
}

// garbage returns the files that a state does not need, and that are not pending.
func (d *disk) garbage(state *State) (names []string) {
	needed := map[string]bool{}
	for _, v := range state.Tables {
		for _, p := range v.Parts() {
			needed[p.Run.File] = true
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for name := range d.files {
		if !needed[name] && !d.pending[name] {
			names = append(names, name)
		}
	}
	return names
}

func (d *disk) wantsCheckpoint(state *State) bool {
	return d.size-d.base > max(checkpointBytes, d.base) || len(d.garbage(state)) > 0
}

// reopen cuts the journal back to its acknowledged frames, durably.
func (d *disk) reopen() error {
	journal, err := d.dir.Append(journalName, d.size)
	if err != nil {
		return err
	}
	if err = journal.Sync(); err == nil {
		err = d.dir.Sync()
	}
	if err != nil {
		return errors.Join(err, journal.Close())
	}
	d.journal, d.inDoubt = journal, false
	return nil
}

func (d *disk) closeJournal() (err error) {
	if d.journal != nil {
		err, d.journal = d.journal.Close(), nil
	}
	return err
}

// append makes records durable. If it fails, it tries to take them back.
func (d *disk) append(records []*record, from *ids) error {
	encoded, err := appendFrame(nil, d.size, records, from)
	if err == nil && d.journal == nil {
		err = d.reopen()
	}
	if err != nil {
		return err
	}
	if _, err = d.journal.Write(encoded); err == nil {
		err = d.journal.Sync()
	}
	if d.changed = true; err == nil {
		if d.size += int64(len(encoded)); d.next != nil {
			d.next.later = append(d.next.later, records...)
		}
		return nil
	}
	d.inDoubt = true
	_ = d.closeJournal() // the first error is the one to report
	_ = d.reopen()
	return err
}

func (d *disk) removeSpent() {
	d.mu.Lock()
	spent := d.spent
	d.spent = nil
	d.mu.Unlock()
	for _, name := range spent {
		d.remove(name)
	}
}

func (d *disk) close() error {
	d.removeSpent()
	return errors.Join(d.closeJournal(), d.dir.Close())
}
