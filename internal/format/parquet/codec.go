package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	meta "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/tenondb/tenon/internal/sqlerr"
)

var errPageSize = errors.New("a page does not unpack to the size that it claims")

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

var zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) { return zstd.NewWriter(nil) })

// decompress fills dst exactly.
func decompress(codec meta.CompressionCodec, dst, src []byte) (err error) {
	var out []byte
	n := 0
	switch codec {
	case meta.Snappy:
		if n, err = s2.DecodedLen(src); err == nil && n == len(dst) {
			_, err = s2.Decode(dst, src)
		}
	case meta.Zstd:
		var decoder *zstd.Decoder
		if decoder, err = zstdDecoder(); err == nil {
			out, err = decoder.DecodeAll(src, dst[:0])
			n = len(out)
		}
	case meta.Gzip:
		var r *gzip.Reader
		if r, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			n, err = io.ReadFull(r, dst)
		}
	case meta.Brotli:
		n, err = io.ReadFull(brotli.NewReader(bytes.NewReader(src)), dst)
	case meta.Lz4, meta.Lz4Raw:
		if codec == meta.Lz4 && unframeHadoop(dst, src) {
			return nil
		}
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return sqlerr.Unsupported("the compression codec %s", codec)
	}
	if err == nil && n != len(dst) {
		return errPageSize
	}
	return err
}

// unframeHadoop reads LZ4 blocks that each follow their two sizes. Other writers
// used the same codec number for one bare block.
func unframeHadoop(dst, src []byte) bool {
	for len(src) >= 8 {
		size, packed := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if size > len(dst) || packed > len(src)-8 {
			return false
		}
		if n, err := lz4.UncompressBlock(src[8:8+packed], dst[:size]); err != nil || n != size {
			return false
		}
		dst, src = dst[size:], src[8+packed:]
	}
	return len(dst) == 0 && len(src) == 0
}

var writtenCodecs = map[string]meta.CompressionCodec{"snappy": meta.Snappy, "zstd": meta.Zstd, "gzip": meta.Gzip, "none": meta.Uncompressed, "uncompressed": meta.Uncompressed}

func compress(codec meta.CompressionCodec, src []byte) ([]byte, error) {
	switch codec {
	case meta.Snappy:
		return s2.EncodeSnappy(nil, src), nil
	case meta.Zstd:
		encoder, err := zstdEncoder()
		if err != nil {
			return nil, err
		}
		return encoder.EncodeAll(src, nil), nil
	case meta.Gzip:
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, err := w.Write(src)
		err = errors.Join(err, w.Close())
		return out.Bytes(), err
	default:
		return src, nil
	}
}
