package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// Busy workers keep every core, and both Go and the kernel let them run for
// milliseconds before a newcomer gets one. So while short queries are about, the
// workers of long ones offer their cores often.
const (
	offerEvery = 100 * time.Microsecond
	shortWork  = time.Second // how long one short query makes more likely
)

var (
	epoch         = time.Now()
	courtesyUntil atomic.Int64
)

// NoteShortWork says that more may follow, and should not wait.
func NoteShortWork() {
	// Most calls write nothing, so that cores do not fight over the word.
	if until := int64(time.Since(epoch) + shortWork); until-courtesyUntil.Load() > int64(shortWork/2) {
		courtesyUntil.Store(until)
	}
}

// A Courtesy belongs to one worker of a long query.
type Courtesy struct{ next time.Duration }

// Offer is called between batches.
func (c *Courtesy) Offer() {
	if now := time.Since(epoch); now >= c.next {
		if int64(now) < courtesyUntil.Load() {
			runtime.Gosched()
			yieldCore()
		}
		c.next = time.Since(epoch) + offerEvery
	}
}
