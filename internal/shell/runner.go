// Package shell owns the terminal: running scripts, printing their results and
// errors, and the interactive prompt.
package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/parse"
)

// Options says how a Runner prints.
type Options struct {
	Format Format
	Timing bool
	// Results go to Out. Errors, times and progress go to Err.
	Out, Err io.Writer
}

// A Runner runs statements in one session and prints what comes of them.
type Runner struct {
	session *engine.Session
	options Options
	out     *bufio.Writer
	bar     *progressBar
}

// NewRunner returns a Runner for a session.
func NewRunner(session *engine.Session, options Options) *Runner {
	bar := newProgressBar(options.Err)
	return &Runner{session: session, options: options, bar: bar, out: bufio.NewWriterSize(bar.yieldTo(options.Out), 64<<10)}
}

// Script runs each statement as soon as it has been read, and stops at the first
// error. A file's name, if given, is shown with that error.
func (r *Runner) Script(ctx context.Context, script io.Reader, file string) error {
	var splitter parse.Splitter
	in := bufio.NewReaderSize(script, 64<<10)
	if err := skipByteOrderMark(in); err != nil {
		return err
	}
	chunk := make([]byte, in.Size())
	for {
		n, readErr := in.Read(chunk)
		splitter.Add(string(chunk[:n]))
		for piece, ok := splitter.Next(); ok; piece, ok = splitter.Next() {
			if err := r.statement(ctx, piece, file); err != nil {
				return err
			}
		}
		if err := r.session.Limits().CheckSize(splitter.Pending()); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			break
		} else if readErr != nil {
			return ioError("read the script", readErr)
		}
	}
	if piece, ok := splitter.Rest(); ok {
		return r.statement(ctx, piece, file)
	}
	return nil
}

// Text is Script for statements in a string.
func (r *Runner) Text(ctx context.Context, script string) error {
	return r.Script(ctx, strings.NewReader(script), "")
}

func skipByteOrderMark(in *bufio.Reader) error {
	first, _, err := in.ReadRune()
	switch {
	case errors.Is(err, io.EOF) || first == '\uFEFF':
		return nil
	case err != nil:
		return ioError("read the script", err)
	}
	return in.UnreadRune()
}

// statement runs one statement, which Ctrl-C cancels.
func (r *Runner) statement(ctx context.Context, piece parse.Piece, file string) error {
	ctx, stop := cancelOnInterrupt(ctx)
	defer stop()
	start := time.Now()
	hide := r.bar.follow(r.session.Progress)
	err := r.session.Run(ctx, piece.SQL, r.newPrinter())
	hide()
	if flushErr := r.out.Flush(); err == nil && flushErr != nil {
		err = ioError("write the result", flushErr)
	}
	if err != nil {
		return &statementError{error: err, piece: piece, file: file}
	}
	if r.options.Timing {
		r.note(fmt.Sprintf("Time: %.3f ms\n", time.Since(start).Seconds()*1000))
	}
	return nil
}

// note writes to the error stream, whose own failure has nowhere to be reported.
func (r *Runner) note(text string) { _, _ = io.WriteString(r.options.Err, text) }
