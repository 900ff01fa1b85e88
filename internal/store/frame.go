package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"

	"github.com/tenondb/tenon/internal/segment"
)

const (
	journalMagic     = "TENONJNL"
	journalVersion   = 1
	journalHeadBytes = 16
	frameHeadBytes   = 24
)

// A frame is what one sync writes: the records of a group of commits.
type frame struct {
	Objects  int64           `json:"objects"`
	Rows     int64           `json:"rows"`
	Counters map[int64]int64 `json:"counters,omitempty"`
	Records  []*record       `json:"records,omitempty"`
}

func journalHead() []byte {
	return binary.LittleEndian.AppendUint64([]byte(journalMagic), journalVersion)
}

// appendFrame encodes a frame onto out, which will lie at offset base of the journal.
func appendFrame(out []byte, base int64, records []*record, from *ids) ([]byte, error) {
	from.mu.Lock()
	f := frame{Objects: from.objects.Load(), Rows: from.rows.Load(), Counters: maps.Clone(from.counters), Records: records}
	from.mu.Unlock()
	text, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	text = append(text, "       "[:-len(text)&7]...)
	start := len(out)
	out = append(append(out, make([]byte, frameHeadBytes)...), text...)
	for _, r := range records {
		out = append(out, r.data...)
	}
	head, body, le := out[start:start+frameHeadBytes], out[start+frameHeadBytes:], binary.LittleEndian
	le.PutUint64(head, uint64(len(body)))
	le.PutUint64(head[8:], uint64(len(text)))
	le.PutUint32(head[16:], segment.Checksum(body))
	le.PutUint32(head[20:], headChecksum(head, base+int64(start)))
	return out, nil
}

// headChecksum depends on the frame's place, so that a frame stored as a row's
// value does not pass for one of the journal's.
func headChecksum(head []byte, offset int64) uint32 {
	return segment.Checksum(head[:20]) ^ uint32(offset)
}

// frameAt returns the JSON and the data of the frame at an offset, if it is whole.
func frameAt(journal []byte, offset int) (text, data []byte, ok bool) {
	rest, le := journal[offset:], binary.LittleEndian
	if len(rest) < frameHeadBytes || le.Uint32(rest[20:]) != headChecksum(rest, int64(offset)) {
		return nil, nil, false
	}
	size, textSize, body := le.Uint64(rest), le.Uint64(rest[8:]), rest[frameHeadBytes:]
	if size > uint64(len(body)) || textSize > size || (size|textSize)%8 != 0 || segment.Checksum(body[:size]) != le.Uint32(rest[16:]) {
		return nil, nil, false
	}
	return body[:textSize], body[textSize:size], true
}

func decodeFrame(text, data []byte) (f frame, _ error) {
	if err := json.Unmarshal(text, &f); err != nil {
		return f, err
	}
	for _, r := range f.Records {
		if r == nil || r.Size < 0 || r.Size > len(data) || r.Size%8 != 0 {
			return f, errors.New("a record is longer than its frame")
		}
		r.data, data = data[:r.Size], data[r.Size:]
	}
	return f, nil
}

// readJournal returns the whole frames, and where they end.
//
// A frame is written only after the one before it was synced. So a bad frame with
// nothing good after it is a write that a crash cut short, and was never
// acknowledged, while any other is damage. The first frame is never torn, because
// the file gets its name after it is synced.
func readJournal(path string, journal []byte) (frames []frame, end int, _ error) {
	if err := segment.CheckHeader(path, journal, journalMagic, journalVersion); err != nil {
		return nil, 0, err
	}
	end = journalHeadBytes
	for text, data, ok := frameAt(journal, end); ok; text, data, ok = frameAt(journal, end) {
		f, err := decodeFrame(text, data)
		if err != nil {
			return nil, 0, segment.Damaged(path, "at byte %d: %v", end, err)
		}
		frames, end = append(frames, f), end+frameHeadBytes+len(text)+len(data)
	}
	damaged := len(frames) == 0
	// No frame starts in the zeros that an open journal ends with.
	for later, last := end+8, len(bytes.TrimRight(journal, "\x00")); later < last && !damaged; later += 8 {
		_, _, damaged = frameAt(journal, later)
	}
	if damaged {
		return nil, 0, segment.Damaged(path, "the frame at byte %d fails its checksum", end)
	}
	return frames, end, nil
}
