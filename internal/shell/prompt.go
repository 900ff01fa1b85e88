package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/reeflective/readline"

	"github.com/tenondb/tenon/internal/parse"
)

// historyFile is in the user's home folder.
const historyFile = ".tenon_history"

// Interact reads statements and backslash commands from the terminal until \q or
// Ctrl-D. An error in one is printed, and the shell goes on.
func (r *Runner) Interact(ctx context.Context) error {
	editor := readline.NewShell()
	editor.Prompt.Primary(func() string { return "tenon> " })
	editor.AcceptMultiline = func(line []rune) bool { return isCommand(string(line)) || parse.Complete(string(line)) }
	editor.Completer = func(line []rune, cursor int) readline.Completions {
		before := string(line[:cursor])
		completions := readline.CompleteValues(r.complete(before)...)
		completions.PREFIX = lastWord(before)
		return completions
	}
	if home, err := os.UserHomeDir(); err == nil {
		history, _ := readline.NewHistoryFromFile(filepath.Join(home, historyFile)) // it is empty if there is no file yet
		editor.History.Add("history", discreetHistory{history})
	}
	r.note("End each statement with a semicolon. Type \\? for help, and \\q to quit.\n")
	for {
		line, err := editor.Readline()
		switch {
		case errors.Is(err, readline.ErrInterrupt):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return ioError("read from the terminal", err)
		case isCommand(line):
			err = r.command(line)
		default:
			err = r.Text(ctx, line)
		}
		if errors.Is(err, errQuit) {
			return nil
		} else if err != nil {
			r.note(Report(err))
		}
	}
}

// discreetHistory keeps no password.
type discreetHistory struct{ readline.History }

func (h discreetHistory) Write(line string) (int, error) {
	if parse.MayHoldPassword(line) {
		return h.Len(), nil
	}
	return h.History.Write(line)
}

func isCommand(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), `\`) }
