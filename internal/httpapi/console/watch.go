package console

import (
	"context"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/vector"
)

const (
	newsInterval = 200 * time.Millisecond
	// quietTime is the longest between two News, as a proxy closes a silent connection.
	quietTime = 10 * time.Second
	// maxSamples is how many added rows one News shows, and how many removed ones.
	maxSamples = 20
)

// News sums up the commits to a table since the last News. It stays small, however large
// the table is and however fast it changes.
type News struct {
	Rows    int64    `json:"rows"`
	Added   int64    `json:"added"`
	Removed int64    `json:"removed"`
	Samples []Change `json:"samples,omitempty"`
}

// A Change is a row that came or went.
type Change struct {
	Added bool `json:"added"`
	Row   Row  `json:"row"`
}

// Watch sends the News of a table or materialized view until it fails. The first has only Rows.
func Watch(ctx context.Context, s *engine.Session, name Name, send func(News) error) error {
	ctx, cancel := context.WithCancel(ctx)
	w, ended := &watcher{zone: s.Zone()}, make(chan struct{})
	var cause error
	go func() {
		defer close(ended)
		cause = s.Follow(ctx, catalog.Name(name), w)
	}()
	defer func() {
		cancel()
		<-ended
	}()
	ticker := time.NewTicker(newsInterval)
	defer ticker.Stop()
	for sent := time.Now(); ; {
		select {
		case <-ended:
			return cause
		case <-ticker.C:
		}
		if news, fresh := w.take(); fresh || time.Since(sent) > quietTime {
			if err := send(news); err != nil {
				return err
			}
			sent = time.Now()
		}
	}
}

// A watcher is an engine.Follower.
type watcher struct {
	zone   *time.Location
	fields []format.Field
	ready  bool // whether the table's first rows have all passed
	commit News

	mu    sync.Mutex
	news  News
	fresh bool
}

func (w *watcher) Columns(fields []format.Field) error {
	w.fields = fields
	return nil
}

func (w *watcher) Waiting() error { return nil }

func (w *watcher) Added(b *vector.Batch) error { return w.note(b, true, &w.commit.Added) }

func (w *watcher) Removed(b *vector.Batch) error { return w.note(b, false, &w.commit.Removed) }

func (w *watcher) note(b *vector.Batch, added bool, count *int64) error {
	for at := 0; w.ready && at < b.Len && *count+int64(at) < maxSamples; at++ {
		w.commit.Samples = append(w.commit.Samples, Change{added, rowOf(w.fields, b, at, w.zone)})
	}
	*count += int64(b.Len)
	return nil
}

func (w *watcher) Committed() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.news.Rows += w.commit.Added - w.commit.Removed; w.ready {
		samples := append(w.news.Samples, w.commit.Samples...)
		w.news.Samples = samples[max(len(samples)-2*maxSamples, 0):]
		w.news.Added, w.news.Removed = w.news.Added+w.commit.Added, w.news.Removed+w.commit.Removed
	}
	w.commit, w.ready, w.fresh = News{}, true, true
	return nil
}

func (w *watcher) take() (_ News, fresh bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	news, fresh := w.news, w.fresh
	w.news, w.fresh = News{Rows: news.Rows}, false
	return news, fresh
}
