package stream

import (
	"cmp"
	"sync"
)

// The most that one transaction takes, unless the subscription or the memory budget say less.
const (
	defaultBatchSize = 50_000
	maxBatchBytes    = 32 << 20
)

// An inbox holds the messages that wait for the next transaction. So a batch is whatever
// has come during the last commit: small while that keeps up, and larger when it does not.
// A full inbox holds the fetcher back.
type inbox struct {
	maxMessages, maxBytes int

	mu      sync.Mutex
	changed sync.Cond
	waiting []message
	bytes   int
	err     error
}

func newInbox(batchSize int, memoryLimit int64) *inbox {
	q := &inbox{maxMessages: cmp.Or(batchSize, defaultBatchSize), maxBytes: batchBytes(memoryLimit)}
	q.changed.L = &q.mu
	return q
}

func batchBytes(memoryLimit int64) int {
	if memoryLimit > 0 {
		return int(min(maxBatchBytes, max(memoryLimit/32, 1)))
	}
	return maxBatchBytes
}

func (q *inbox) full() bool { return len(q.waiting) >= q.maxMessages || q.bytes >= q.maxBytes }

// put copies the messages, and fails once the inbox is closed.
func (q *inbox) put(messages []message) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer q.changed.Broadcast()
	for i := range messages {
		for q.full() && q.err == nil {
			q.changed.Broadcast()
			q.changed.Wait()
		}
		if q.err != nil {
			break
		}
		q.waiting, q.bytes = append(q.waiting, messages[i]), q.bytes+messages[i].size()
	}
	return q.err
}

// take waits for messages, and keeps the space of the last batch for the next. It gives
// out all that was put before it tells why the inbox is closed.
func (q *inbox) take(last []message) (batch []message, _ error) {
	clear(last)
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) == 0 {
		if q.err != nil {
			return nil, q.err
		}
		q.changed.Wait()
	}
	batch, q.waiting, q.bytes = q.waiting, last[:0], 0
	q.changed.Broadcast()
	return batch, nil
}

// close keeps the first cause that it is given.
func (q *inbox) close(cause error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.err = cmp.Or(q.err, cause)
	q.changed.Broadcast()
}
