// Package bucket owns access to the objects of a cluster: in an S3 bucket, or in a directory
// that all nodes share.
package bucket

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// A Bucket holds objects that are written once and whole. It is safe for concurrent use.
// Names have at most one slash. An object that is missing gives fs.ErrNotExist.
type Bucket interface {
	Put(ctx context.Context, name string, data io.ReaderAt, size int64) error
	Size(ctx context.Context, name string) (int64, error)
	// Read fills dst from an offset.
	Read(ctx context.Context, name string, offset int64, dst []byte) error
	// List returns the whole names of the objects in a folder.
	List(ctx context.Context, folder string) ([]string, error)
	// Remove does not mind an object that is missing.
	Remove(ctx context.Context, name string) error
}

// Open returns the bucket at s3://bucket/prefix or file:///dir. Its calls give up after a
// time that suits their size, with errors that name it.
func Open(location string) (Bucket, error) {
	u, err := url.Parse(location)
	var b Bucket
	switch {
	case err == nil && u.Scheme == "s3" && u.Host != "" && u.User == nil && u.RawQuery == "":
		b, err = openS3(u)
	case err == nil && u.Scheme == "file" && u.Host == "" && u.Path != "" && u.RawQuery == "":
		b = directory(u.Path)
	default:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the store must be s3://bucket/prefix or file:///dir")
	}
	return guarded{inner: b, location: location}, err
}

// ReadAll returns a whole object.
func ReadAll(ctx context.Context, b Bucket, name string) ([]byte, error) {
	size, err := b.Size(ctx, name)
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	return data, b.Read(ctx, name, 0, data)
}

type guarded struct {
	inner    Bucket
	location string
}

const (
	patience = 10 * time.Second
	// slowestRate is the bytes a second below which a transfer counts as stalled.
	slowestRate = 2 << 20
)

func (g guarded) do(ctx context.Context, verb, name string, bytes int64, call func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, patience+time.Duration(bytes/slowestRate)*time.Second)
	defer cancel()
	err := call(limited)
	if err == nil || ctx.Err() != nil {
		return errors.Join(ctx.Err(), err)
	}
	failure := sqlerr.New(sqlerr.IOError, "could not %s %q in the store %s: %v", verb, name, g.location, err)
	if errors.Is(err, fs.ErrNotExist) {
		failure.Code, failure.Cause = sqlerr.UndefinedFile, err
	}
	return failure
}

func (g guarded) Put(ctx context.Context, name string, data io.ReaderAt, size int64) error {
	return g.do(ctx, "write", name, size, func(ctx context.Context) error { return g.inner.Put(ctx, name, data, size) })
}

func (g guarded) Size(ctx context.Context, name string) (size int64, _ error) {
	err := g.do(ctx, "find", name, 0, func(ctx context.Context) (err error) {
		size, err = g.inner.Size(ctx, name)
		return err
	})
	return size, err
}

func (g guarded) Read(ctx context.Context, name string, offset int64, dst []byte) error {
	return g.do(ctx, "read", name, int64(len(dst)), func(ctx context.Context) error { return g.inner.Read(ctx, name, offset, dst) })
}

func (g guarded) List(ctx context.Context, folder string) (names []string, _ error) {
	const listBytes = 200 << 20 // for a million objects or so
	err := g.do(ctx, "list", folder, listBytes, func(ctx context.Context) (err error) {
		names, err = g.inner.List(ctx, folder)
		return err
	})
	return names, err
}

func (g guarded) Remove(ctx context.Context, name string) error {
	return g.do(ctx, "remove", name, 0, func(ctx context.Context) error { return g.inner.Remove(ctx, name) })
}
