package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A webURL is a file at any HTTP server, which cannot be asked what a folder holds.
type webURL struct{ url url.URL }

const (
	// firstBytes come with the request that finds a file. It is no HEAD, which a signed URL does not allow.
	firstBytes = 4 << 10
	// maxUnranged bounds what is kept of a file whose server sends no ranges.
	maxUnranged = 1 << 30
)

func parseWeb(location string) (place, error) {
	u, err := url.Parse(location)
	if err != nil || u.Host == "" { // the parser's message would show a password
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the location is not a well-formed URL").WithHint("Percent-encode special characters.")
	}
	return webURL{*u}, nil
}

func (w webURL) String() string { return w.url.Scheme + "://" + w.url.Host + w.url.EscapedPath() }

func (w webURL) child(name string) place {
	w.url.Path, w.url.RawPath = strings.TrimSuffix(w.url.Path, "/")+"/"+name, ""
	return w
}

func checkRedirect(next *http.Request, before []*http.Request) error {
	next.Header.Del("Referer") // it would show the query
	switch {
	case len(before) > 10:
		return &statusError{http.StatusFound, "it redirects too often"}
	case before[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		return &statusError{http.StatusFound, "it redirects to a location without TLS"}
	case next.Method != before[0].Method:
		return &statusError{http.StatusFound, "it redirects to a location that is only read"}
	}
	return nil
}

// send returns a reply of success, whose body the caller closes.
func (w webURL) send(ctx context.Context, method string, header http.Header, body *io.SectionReader) (*http.Response, error) {
	request := (&http.Request{Method: method, URL: &w.url, Header: header}).WithContext(ctx)
	if body != nil && body.Size() > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(body, 0, body.Size())), nil }
		request.Body, _ = request.GetBody()
		request.ContentLength = body.Size()
	}
	reply, err := (&http.Client{Transport: transport(), CheckRedirect: checkRedirect}).Do(request)
	if err != nil || reply.StatusCode < http.StatusMultipleChoices {
		return reply, err
	}
	_ = reply.Body.Close()
	if reply.StatusCode == http.StatusPreconditionFailed {
		return nil, errChanged
	}
	return nil, &statusError{reply.StatusCode, fmt.Sprintf("the server says %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))}
}

func (w webURL) getRange(ctx context.Context, offset, length int64) (*http.Response, error) {
	return w.send(ctx, http.MethodGet, http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)}}, nil)
}

// versionOf returns what tells the file of a partial reply from its other versions, and its size.
func versionOf(reply *http.Response) (version string, size int64, err error) {
	_, total, _ := strings.Cut(reply.Header.Get("Content-Range"), "/")
	if version = reply.Header.Get("Etag"); version == "" {
		version = reply.Header.Get("Last-Modified")
	}
	size, err = strconv.ParseInt(total, 10, 64)
	return version + " " + total, size, err
}

func (w webURL) find(ctx context.Context) ([]*Object, error) {
	o := &Object{place: w}
	reply, err := w.getRange(ctx, 0, firstBytes)
	if refusal := new(statusError); errors.As(err, &refusal) && refusal.status == http.StatusRequestedRangeNotSatisfiable {
		return []*Object{o}, nil // it is empty
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusPartialContent {
		o.start, err = io.ReadAll(io.LimitReader(reply.Body, maxUnranged+1))
		if o.Size = int64(len(o.start)); o.Size > maxUnranged {
			err = sqlerr.New(sqlerr.ProgramLimitExceeded, "the server of %q sends no byte ranges, and the file is over the limit of %s", w, memory.FormatSize(maxUnranged))
		}
		return []*Object{o}, err
	}
	if o.version, o.Size, err = versionOf(reply); err != nil || o.Size < 0 {
		return nil, &statusError{http.StatusRequestedRangeNotSatisfiable, "the server does not tell its size"}
	}
	if err = sameRange(reply.Header, 0); err == nil {
		o.start, err = io.ReadAll(io.LimitReader(reply.Body, min(firstBytes, o.Size)))
	}
	return []*Object{o}, err
}

func (w webURL) get(ctx context.Context, version string, offset, length int64) (io.ReadCloser, error) {
	reply, err := w.getRange(ctx, offset, length)
	if err != nil {
		return nil, err
	}
	err = sameRange(reply.Header, offset)
	if now, _, _ := versionOf(reply); err == nil && now != version {
		err = errChanged
	}
	if err != nil {
		return nil, errors.Join(err, reply.Body.Close())
	}
	return reply.Body, nil
}

func (w webURL) change(ctx context.Context, method string, body *io.SectionReader) error {
	reply, err := w.send(ctx, method, http.Header{}, body)
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func (w webURL) put(ctx context.Context, data *io.SectionReader) error {
	return w.change(ctx, http.MethodPut, data)
}

func (w webURL) remove(ctx context.Context) error { return w.change(ctx, http.MethodDelete, nil) }

// isEmpty goes by whether the server has anything at the folder's own URL.
func (w webURL) isEmpty(ctx context.Context) (bool, error) {
	err := w.child("").(webURL).change(ctx, http.MethodGet, nil)
	if refusal := new(statusError); errors.As(err, &refusal) && refusal.status == http.StatusNotFound {
		return true, nil
	}
	return false, err
}
