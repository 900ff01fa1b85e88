package shell

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	progressDelay    = time.Second
	progressInterval = 100 * time.Millisecond
	progressWidth    = 30
	eraseLine        = "\r\x1b[K"
)

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// A progressBar shows how far a long statement has come. A nil one shows nothing.
type progressBar struct {
	terminal io.Writer
	mu       sync.Mutex
	visible  bool
	yielded  bool // the statement's result has taken the terminal
}

// newProgressBar returns nil unless the stream is a terminal.
func newProgressBar(stream io.Writer) *progressBar {
	if !IsTerminal(stream) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &progressBar{terminal: stream}
}

// follow shows the bar from progressDelay on, until hide is called.
func (b *progressBar) follow(fraction func() float64) (hide func()) {
	if b == nil {
		return func() {}
	}
	b.yielded = false
	start, stop := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-stop:
				return
			case <-time.After(wait):
				b.draw(fraction(), time.Since(start))
			}
		}
	})
	return func() {
		close(stop)
		drawing.Wait()
		b.yield()
	}
}

func (b *progressBar) draw(fraction float64, elapsed time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.yielded {
		return
	}
	b.visible = true
	done := min(max(int(fraction*progressWidth), 0), progressWidth)
	// The bar is a courtesy, so a failure to draw or erase it is no error.
	_, _ = fmt.Fprintf(b.terminal, "%s%3.0f%% %s%s %.1f s", eraseLine, 100*fraction,
		strings.Repeat("█", done), strings.Repeat("░", progressWidth-done), elapsed.Seconds())
}

// yield erases the bar for the rest of the statement.
func (b *progressBar) yield() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.visible {
		_, _ = io.WriteString(b.terminal, eraseLine)
	}
	b.visible, b.yielded = false, true
}

// yieldTo returns a writer to out that the bar makes way for.
func (b *progressBar) yieldTo(out io.Writer) io.Writer {
	if b == nil || !IsTerminal(out) {
		return out
	}
	return yieldingWriter{b, out}
}

type yieldingWriter struct {
	bar *progressBar
	out io.Writer
}

func (w yieldingWriter) Write(p []byte) (int, error) {
	w.bar.yield()
	return w.out.Write(p)
}
