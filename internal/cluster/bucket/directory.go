package bucket

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

type directory string

func (d directory) path(name string) string {
	return filepath.Join(string(d), filepath.FromSlash(name))
}

// Put may leave part of an object behind, under a name that no one has been told.
func (d directory) Put(_ context.Context, name string, data io.ReaderAt, size int64) error {
	folder := filepath.Dir(d.path(name))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(d.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = io.CopyBuffer(struct{ io.Writer }{f}, io.NewSectionReader(data, 0, size), make([]byte, min(size+1, 2<<20))); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close(), syncFolder(folder), syncFolder(string(d)))
}

func syncFolder(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func (d directory) Size(_ context.Context, name string) (int64, error) {
	info, err := os.Stat(d.path(name))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (d directory) Read(_ context.Context, name string, offset int64, dst []byte) error {
	f, err := os.Open(d.path(name))
	if err != nil {
		return err
	}
	_, err = f.ReadAt(dst, offset)
	return errors.Join(err, f.Close())
}

func (d directory) List(_ context.Context, folder string) (names []string, err error) {
	entries, err := os.ReadDir(d.path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		names = append(names, path.Join(folder, entry.Name()))
	}
	return names, err
}

func (d directory) Remove(_ context.Context, name string) error {
	if err := os.Remove(d.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
