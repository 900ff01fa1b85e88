package bucket

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/tenondb/tenon/internal/remote"
)

type s3 struct {
	client         minio.Core
	bucket, prefix string
}

// attempts rides out a hiccup, and leaves an outage to the caller.
const attempts = 4

func openS3(location *url.URL) (Bucket, error) {
	client, err := remote.NewS3Client(attempts)
	if err != nil {
		return nil, err
	}
	return &s3{client: minio.Core{Client: client}, bucket: location.Host, prefix: strings.Trim(location.Path, "/")}, nil
}

func (s *s3) key(name string) string { return path.Join(s.prefix, name) }

func translated(err error) error {
	if err != nil && minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return fs.ErrNotExist
	}
	return err
}

func (s *s3) Put(ctx context.Context, name string, data io.ReaderAt, size int64) error {
	_, err := s.client.Client.PutObject(ctx, s.bucket, s.key(name), io.NewSectionReader(data, 0, size), size, minio.PutObjectOptions{})
	return err
}

func (s *s3) Size(ctx context.Context, name string) (int64, error) {
	info, err := s.client.StatObject(ctx, s.bucket, s.key(name), minio.StatObjectOptions{})
	return info.Size, translated(err)
}

// Read asks again for what a reply that was cut short has left out.
func (s *s3) Read(ctx context.Context, name string, offset int64, dst []byte) (err error) {
	for attempt := 0; len(dst) > 0 && attempt < attempts; attempt++ {
		var options minio.GetObjectOptions
		if err := options.SetRange(offset, offset+int64(len(dst))-1); err != nil {
			return err
		}
		body, _, _, failure := s.client.GetObject(ctx, s.bucket, s.key(name), options)
		if failure != nil {
			return translated(failure)
		}
		n, failure := io.ReadFull(body, dst)
		dst, offset, err = dst[n:], offset+int64(n), errors.Join(failure, body.Close())
	}
	return err
}

func (s *s3) List(ctx context.Context, folder string) (names []string, _ error) {
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: s.key(folder) + "/"}) {
		if object.Err != nil {
			return nil, object.Err
		}
		names = append(names, path.Join(folder, path.Base(object.Key)))
	}
	return names, ctx.Err()
}

func (s *s3) Remove(ctx context.Context, name string) error {
	return s.client.RemoveObject(ctx, s.bucket, s.key(name), minio.RemoveObjectOptions{})
}
