package spill

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vfs"
)

const stagePrefix = "tenon-stage-"

// A Stage holds input that must be read by name, or more than once, such as a request's
// body. It counts against the Disk's limit. One goroutine uses it.
type Stage struct {
	disk *Disk
	// folder is made with the first file. Its lock tells Sweep that the owner lives.
	folder *os.File
	bytes  int64
}

// NewStage returns a Stage that the caller closes.
func (d *Disk) NewStage() *Stage { return &Stage{disk: d} }

// Write makes a file of what fill writes, and returns its path.
func (s *Stage) Write(name string, fill func(io.Writer) error) (path string, err error) {
	if s.folder == nil {
		if path, err = os.MkdirTemp(s.disk.dir(), stagePrefix); err == nil {
			s.folder, err = lockFolder(path)
		}
		if err != nil {
			return "", stageFailure(err)
		}
	}
	file, err := os.Create(filepath.Join(s.folder.Name(), name))
	if err != nil {
		return "", stageFailure(err)
	}
	err = fill(stagedFile{s, file})
	return file.Name(), cmp.Or(err, stageFailure(file.Close()))
}

// Copy is Write for the rest of a reader.
func (s *Stage) Copy(name string, from io.Reader) (path string, err error) {
	return s.Write(name, func(to io.Writer) error {
		_, err := io.Copy(to, from)
		return err
	})
}

// Close removes the files.
func (s *Stage) Close() {
	if s.folder != nil {
		_ = os.RemoveAll(s.folder.Name()) // or else the next Sweep does
		_ = s.folder.Close()
	}
	s.disk.used.Add(-s.bytes)
	s.folder, s.bytes = nil, 0
}

type stagedFile struct {
	stage *Stage
	file  *os.File
}

func (f stagedFile) Write(data []byte) (int, error) {
	f.stage.bytes += int64(len(data))
	if err := f.stage.disk.take(int64(len(data))); err != nil {
		return 0, err
	}
	n, err := f.file.Write(data)
	return n, stageFailure(err)
}

func stageFailure(err error) error {
	if err == nil {
		return nil
	}
	return sqlerr.From(vfs.Failure(err)).WithHint("The input is saved before it is read. --temp-dir says where.")
}

// lockFolder fails if another holds the lock.
func lockFolder(path string) (*os.File, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = folder.Close()
		return nil, err
	}
	return folder, nil
}

// sweepStage removes an entry if it is a Stage whose process has ended.
func sweepStage(dir string, entry os.DirEntry) {
	if !entry.IsDir() || !strings.HasPrefix(entry.Name(), stagePrefix) {
		return
	}
	if folder, err := lockFolder(filepath.Join(dir, entry.Name())); err == nil {
		_ = os.RemoveAll(folder.Name()) // it may be another user's
		_ = folder.Close()
	}
}
