// Package remote owns files that lie elsewhere, at an s3:// or https:// location: finding
// them, reading byte ranges, writing them whole, and trying again when the network fails.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// IsLocation reports whether a path starts with a scheme, even one that is not supported.
func IsLocation(path string) bool {
	scheme, _, found := strings.Cut(path, "://")
	return found && scheme != "" && strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789+") == ""
}

// A place is one location at a server.
type place interface {
	// String has no password and no query, which may hold a signature.
	String() string
	// child returns the place of a file in the folder that this one names.
	child(name string) place
	// find returns the objects that the place names, in order. There may be none.
	find(ctx context.Context) ([]*Object, error)
	// get returns some bytes of the given version of the object.
	get(ctx context.Context, version string, offset, length int64) (io.ReadCloser, error)
	put(ctx context.Context, data *io.SectionReader) error
	remove(ctx context.Context) error
	// isEmpty reports whether the folder is known to hold nothing.
	isEmpty(ctx context.Context) (bool, error)
}

func parse(location string) (place, error) {
	switch scheme, rest, _ := strings.Cut(location, "://"); strings.ToLower(scheme) {
	case "s3":
		return parseS3(rest)
	case "https", "http":
		return parseWeb(location)
	default:
		return nil, sqlerr.Unsupported("a location that starts with %s://", scheme).WithHint("Use s3:// or https://.")
	}
}

// Find returns the object at a location, or those that match it as a glob. They can be
// read until ctx ends.
func Find(ctx context.Context, location string) (found []*Object, _ error) {
	p, err := parse(location)
	if err != nil {
		return nil, err
	}
	err = persist(ctx, "find", p, func(ctx context.Context) (err error) {
		found, err = p.find(ctx)
		return err
	})
	if err == nil && len(found) == 0 {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "no file matches %q", p)
	}
	for _, o := range found {
		o.ctx = ctx
	}
	return found, err
}

// A statusError is a server's refusal.
type statusError struct {
	status int
	text   string
}

func (e *statusError) Error() string { return e.text }

var errChanged = &statusError{http.StatusPreconditionFailed, "it changed while it was being read"}

// errAdvanced marks a failure after which less is left to do.
var errAdvanced = errors.New("the reply was cut short")

const (
	maxTries   = 8
	firstPause = 20 * time.Millisecond
)

// persist tries until a failure is one that will not pass, or has come too often in a row.
func persist(ctx context.Context, verb string, p place, try func(context.Context) error) error {
	for failures := 0; ; {
		err := try(ctx)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, errAdvanced):
			failures = 0
			continue
		}
		if failures++; failures == maxTries || !mayPass(err) {
			return failure(verb, p, err)
		}
		select {
		case <-time.After(firstPause << failures):
		case <-ctx.Done():
		}
	}
}

func mayPass(err error) bool {
	var refusal *statusError
	var known *sqlerr.Error
	var local *fs.PathError
	if errors.As(err, &refusal) {
		status := refusal.status
		return status >= 500 && status != http.StatusNotImplemented || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	}
	return !errors.As(err, &known) && !errors.As(err, &local) && !isUntrusted(err)
}

func failure(verb string, p place, err error) error {
	var refusal *statusError
	var known *sqlerr.Error
	var withURL *url.Error
	code := sqlerr.IOError
	switch {
	case errors.As(err, &known):
		return known
	case errors.As(err, &refusal) && refusal.status == http.StatusNotFound:
		code = sqlerr.UndefinedFile
	case errors.As(err, &refusal) && (refusal.status == http.StatusUnauthorized || refusal.status == http.StatusForbidden):
		code = sqlerr.InsufficientPrivilege
	case errors.As(err, &withURL):
		err = withURL.Err
	}
	return sqlerr.New(code, "could not %s %q: %v", verb, p, err)
}

// sameRange checks that a reply starts where it was asked to.
func sameRange(header http.Header, offset int64) error {
	if !strings.HasPrefix(header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset)) {
		return &statusError{http.StatusRequestedRangeNotSatisfiable, "the server did not send the bytes that were asked for"}
	}
	return nil
}
