package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

// The library allocates whatever a size field says. These checks come first, so
// that a damaged one is an error and does not exhaust memory.

// maxPadding is how many values an encoder may add to fill its last run.
const maxPadding = 1 << 16

var errTooManyValues = errors.New("a page has more values than it claims")

// A thriftReader needs Discard, without which the library skips no unread text.
type thriftReader interface {
	thrift.Reader
	Discard(n int) (int, error)
}

// A boundedReader refuses a list that has more elements than there are bytes left.
type boundedReader struct {
	thriftReader
	size int
}

func newBoundedReader(data []byte) boundedReader {
	return boundedReader{new(thrift.CompactProtocol).NewReaderFromBytes(data).(thriftReader), len(data)}
}

func (r boundedReader) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if err == nil && int(list.Size) > r.size-r.BytesRead() {
		return list, errors.New("a list is longer than what holds it")
	}
	return list, err
}

// checkUnpackedSize refuses a size that the codec cannot reach from packed bytes.
func checkUnpackedSize(codec meta.CompressionCodec, packed, size int) error {
	const harmless = 16 << 20
	ratio := 1 << 15
	switch codec {
	case meta.Snappy:
		ratio = 22
	case meta.Lz4, meta.Lz4Raw:
		ratio = 255
	case meta.Gzip:
		ratio = 1032
	}
	if size > harmless+ratio*packed {
		return errPageSize
	}
	return nil
}

// takeRuns returns the runs, repeated or bit-packed, that hold the first n values.
func takeRuns(data []byte, width, n int) ([]byte, error) {
	at := 0
	for n > 0 && at < len(data) {
		header, length := binary.Uvarint(data[at:])
		if length <= 0 || header > 2*maxPageEntries+1 {
			return nil, errors.New("a run of values is damaged")
		}
		if count := int(header >> 1); header&1 != 0 {
			at, n = at+length+count*width, n-8*count
		} else if at += length; count > 0 {
			at, n = at+(width+7)/8, n-count
		}
	}
	if n < -maxPadding {
		return nil, errTooManyValues
	}
	return data[:min(at, len(data))], nil
}

// checkCounts refuses values whose encoding says that there are far more than n.
func checkCounts(how meta.Encoding, data []byte, n int) (err error) {
	switch how {
	case meta.RLE:
		_, err = takeRuns(data[min(4, len(data)):], 1, n)
	case meta.DeltaBinaryPacked, meta.DeltaLengthByteArray:
		_, err = skipDeltas(data, n)
	case meta.DeltaByteArray: // the lengths of prefixes, then those of suffixes
		if data, err = skipDeltas(data, n); err == nil {
			_, err = skipDeltas(data, n)
		}
	}
	return err
}

// skipDeltas returns what follows a delta-packed list of about n integers.
func skipDeltas(data []byte, n int) ([]byte, error) {
	sound := true
	next := func() uint64 {
		x, length := binary.Uvarint(data)
		sound, data = sound && length > 0, data[max(length, 0):]
		return x
	}
	blockSize, parts, total, _ := next(), next(), next(), next()
	switch {
	case !sound || parts == 0 || parts > blockSize || blockSize > maxPadding:
		return nil, errors.New("a list of deltas is damaged")
	case total > uint64(n+maxPadding):
		return nil, errTooManyValues
	}
	partSize := int(blockSize / parts)
	for left := int(total) - 1; left > 0; {
		if next(); !sound || len(data) < int(parts) {
			return nil, errTooFewValues
		}
		end := int(parts)
		for _, width := range data[:parts] {
			if left > 0 {
				end, left = end+partSize*int(width)/8, left-partSize
			}
		}
		data = data[min(end, len(data)):]
	}
	return data, nil
}
