package pgwire

import (
	"bufio"
	"context"
	"errors"
	"os"
	"sync"
	"time"
)

// watchDelay is how long a statement runs, at least, before its socket is watched.
// Short ones then cost no goroutine and no system call.
const watchDelay = 50 * time.Millisecond

// A watch cancels a connection's running statement, on request or if the client goes.
type watch struct {
	stream  *stream
	serving context.Context
	// timer is left to run between statements, as setting it may wake another thread.
	timer   *time.Timer
	stopped chan struct{}

	mu      sync.Mutex
	running bool
	ctx     context.Context // serves each statement until it is cancelled
	cancel  context.CancelFunc
	ticking bool // the timer is set
	free    bool // the watch may read the stream
	fresh   bool // it became free after the timer was set
	reading bool // awaitHangUp has the stream
}

func newWatch(serving context.Context, s *stream) *watch {
	w := &watch{stream: s, serving: serving, stopped: make(chan struct{}, 1)}
	w.ctx, w.cancel = context.WithCancel(serving)
	w.timer = time.AfterFunc(time.Hour, w.tick)
	w.timer.Stop()
	return w
}

// begin returns the context of a statement. Until end or pause, nothing else may read the stream.
func (w *watch) begin() context.Context {
	defer w.resume()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx.Err() != nil {
		w.ctx, w.cancel = context.WithCancel(w.serving)
	}
	w.running = true
	return w.ctx
}

func (w *watch) end() {
	w.pause()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running = false
}

func (w *watch) resume() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.free, w.fresh = true, w.ticking; !w.ticking {
		w.ticking = true
		w.timer.Reset(watchDelay)
	}
}

func (w *watch) pause() {
	w.mu.Lock()
	reading := w.reading
	w.free, w.reading = false, false
	w.mu.Unlock()
	if reading {
		_ = w.stream.socket.SetReadDeadline(time.Now()) // fails only if the read has
		<-w.stopped
		w.clearDeadline()
	}
}

func (w *watch) tick() {
	w.mu.Lock()
	due := w.free && !w.fresh
	if w.ticking = w.free && w.fresh; w.ticking {
		w.timer.Reset(watchDelay)
	}
	w.reading, w.fresh = due, false
	w.mu.Unlock()
	if due {
		w.awaitHangUp()
	}
}

// clearDeadline lets reads wait for ever, unless the server is stopping.
func (w *watch) clearDeadline() {
	_ = w.stream.socket.SetReadDeadline(time.Time{})
	if w.serving.Err() != nil {
		_ = w.stream.socket.SetReadDeadline(time.Now())
	}
}

// awaitHangUp reads ahead, and keeps what it reads for later. It gives up behind
// a pipeline that fills the buffer.
func (w *watch) awaitHangUp() {
	var err error
	for in := w.stream.in; err == nil; {
		_, err = in.Peek(in.Buffered() + 1)
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, bufio.ErrBufferFull) {
		w.interrupt()
	}
	w.stopped <- struct{}{}
}

// interrupt may be called from any goroutine. Between statements it does nothing.
func (w *watch) interrupt() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running {
		w.cancel()
	}
}

func (w *watch) close() {
	w.end()
	w.timer.Stop()
	w.cancel()
}
