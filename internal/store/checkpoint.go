package store

import (
	"errors"
	"io"

	"github.com/tenondb/tenon/internal/vfs"
)

const newJournalName = "journal.new"

// A checkpoint is a journal that starts with a whole state, and is to replace the old one.
// Store.checkpointing is held for as long as one exists.
type checkpoint struct {
	dir  vfs.Dir
	ids  *ids
	size int64 // of what is written
	// later are the records that the old journal has taken since that state.
	later []*record
}

func (c *checkpoint) write(state *State) error {
	whole, err := recordOfState(state)
	if err != nil {
		return err
	}
	encoded, err := appendFrame(journalHead(), 0, []*record{whole}, c.ids)
	if err != nil {
		return err
	}
	c.size = int64(len(encoded))
	return vfs.WriteFile(c.dir, newJournalName, func(w io.Writer) error {
		_, err := w.Write(encoded)
		return err
	})
}

// install adds the later records, and gives the file the journal's name.
func (c *checkpoint) install() error {
	if len(c.later) > 0 {
		encoded, err := appendFrame(nil, c.size, c.later, c.ids)
		if err != nil {
			return err
		}
		file, err := c.dir.Append(newJournalName, c.size)
		if err != nil {
			return err
		}
		if _, err = file.Write(encoded); err == nil {
			err = file.Sync()
		}
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
		c.size += int64(len(encoded))
	}
	return c.dir.Rename(newJournalName, journalName)
}

// writeJournal gives a directory a journal that holds just a state.
func writeJournal(dir vfs.Dir, state *State, from *ids) error {
	c := &checkpoint{dir: dir, ids: from}
	if err := c.write(state); err != nil {
		return err
	}
	if err := c.install(); err != nil {
		return err
	}
	return dir.Sync()
}

// checkpoint replaces the journal, and leaves the files that only the old one needed to
// removeSpent. It may fail after it has replaced the journal. It calls aside with the
// long part of the work, during which commits may go on.
func (d *disk) checkpoint(state *State, from *ids, aside func(work func())) (replaced bool, err error) {
	c, spent := &checkpoint{dir: d.dir, ids: from}, d.garbage(state)
	d.next, d.changed = c, false
	dropped := len(d.dropped)
	aside(func() { err = c.write(state) })
	base := c.size
	if d.next = nil; err == nil {
		err = c.install()
	}
	if replaced = err == nil; replaced {
		_ = d.closeJournal() // all of it was synced
		d.size, d.base = c.size, base
		err = d.dir.Sync()
	}
	if err != nil {
		d.changed = true
		return replaced, err
	}
	d.inDoubt, d.dropped = false, d.dropped[dropped:]
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range spent {
		d.spent = append(d.spent, name)
		delete(d.files, name)
	}
	return true, nil
}

// inPlace is the aside of a checkpoint that no commit may pass.
func inPlace(work func()) { work() }
