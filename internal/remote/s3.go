package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// An s3Key is not a URL: %, ? and # are characters of the key.
type s3Key struct {
	client      minio.Core
	bucket, key string
}

// partTries lets one page of a listing or one part of an upload fail without the whole.
const partTries = 2

func parseS3(rest string) (place, error) {
	bucket, key, _ := strings.Cut(rest, "/")
	if strings.Contains(bucket, ":") || strings.Contains(bucket, "@") {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "an s3:// location takes no keys and no port").WithHint("Set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL.")
	}
	if err := s3utils.CheckValidBucketName(bucket); err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%q cannot name a bucket: %v", bucket, err)
	}
	client, err := sharedClient()
	return s3Key{minio.Core{Client: client}, bucket, key}, err
}

func (k s3Key) String() string { return "s3://" + k.bucket + "/" + k.key }

func (k s3Key) child(name string) place {
	k.key = k.folder() + name
	return k
}

func (k s3Key) folder() string {
	if k.key == "" || strings.HasSuffix(k.key, "/") {
		return k.key
	}
	return k.key + "/"
}

func (k s3Key) object(info minio.ObjectInfo) *Object {
	k.key = info.Key
	return &Object{Size: info.Size, Modified: info.LastModified, place: k, version: info.ETag}
}

func s3Failure(err error) error {
	var reply minio.ErrorResponse
	switch {
	case !errors.As(err, &reply) || reply.StatusCode == 0 || reply.Code == "RequestTimeout":
		return err
	case reply.StatusCode == http.StatusPreconditionFailed:
		return errChanged
	}
	return &statusError{reply.StatusCode, reply.Error()}
}

func (k s3Key) find(ctx context.Context) ([]*Object, error) {
	if k.key == k.folder() {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%q is a folder", k).WithHint("Name its files with a glob, such as '%s*'.", k)
	}
	if wildcard := strings.IndexAny(k.key, "*?[{"); wildcard >= 0 {
		return k.match(ctx, k.key[:wildcard])
	}
	info, err := k.client.StatObject(ctx, k.bucket, k.key, minio.StatObjectOptions{})
	if err != nil {
		return nil, s3Failure(err)
	}
	return []*Object{k.object(info)}, nil
}

// match treats keys as paths are: one that exists is no glob, and hidden ones do not match.
func (k s3Key) match(ctx context.Context, prefix string) (found []*Object, _ error) {
	folder := strings.LastIndexByte(prefix, '/') + 1
	pattern := k.key[folder:]
	deep := strings.Contains(pattern, "/") || strings.Contains(pattern, "**")
	isHidden := func(path string) bool { return strings.Contains("/"+path, "/.") }
	for info := range k.client.ListObjectsIter(ctx, k.bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: deep}) {
		switch {
		case info.Err != nil:
			return nil, s3Failure(info.Err)
		case info.Key == k.key:
			return []*Object{k.object(info)}, nil
		case !strings.HasPrefix(info.Key, prefix) || strings.HasSuffix(info.Key, "/"):
		case doublestar.MatchUnvalidated(pattern, info.Key[folder:]) && (isHidden(pattern) || !isHidden(info.Key[folder:])):
			found = append(found, k.object(info))
		}
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "%q is neither a file nor a well-formed glob", k)
	}
	slices.SortFunc(found, func(a, b *Object) int { return strings.Compare(a.Name(), b.Name()) })
	return found, ctx.Err() // a listing that is cancelled just ends
}

// Literal returns the glob that matches just the given name.
func Literal(name string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]").Replace(name)
}

func (k s3Key) get(ctx context.Context, version string, offset, length int64) (io.ReadCloser, error) {
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+length-1); err != nil {
		return nil, err
	}
	if version != "" {
		_ = options.SetMatchETag(version) // it refuses only an empty one
	}
	body, info, header, err := k.client.GetObject(ctx, k.bucket, k.key, options)
	if err != nil {
		return nil, s3Failure(err)
	}
	if err = sameRange(header, offset); version != "" && info.ETag != version {
		err = errChanged
	}
	if err != nil {
		return nil, errors.Join(err, body.Close())
	}
	return body, nil
}

func (k s3Key) put(ctx context.Context, data *io.SectionReader) error {
	if k.key == k.folder() {
		return sqlerr.New(sqlerr.WrongObjectType, "%q is a folder", k)
	}
	_, err := k.client.Client.PutObject(ctx, k.bucket, k.key, data, data.Size(), minio.PutObjectOptions{})
	return s3Failure(err)
}

func (k s3Key) remove(ctx context.Context) error {
	return s3Failure(k.client.RemoveObject(ctx, k.bucket, k.key, minio.RemoveObjectOptions{}))
}

func (k s3Key) isEmpty(ctx context.Context) (bool, error) {
	for info := range k.client.ListObjectsIter(ctx, k.bucket, minio.ListObjectsOptions{Prefix: k.folder(), Recursive: true}) {
		if info.Err != nil || !strings.HasSuffix(info.Key, "/") {
			return false, s3Failure(info.Err)
		}
	}
	return true, ctx.Err()
}
