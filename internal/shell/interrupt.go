package shell

import (
	"context"
	"os"
	"os/signal"
)

// cancelOnInterrupt returns a context that the first Ctrl-C cancels. A second
// one ends the process, in case the first is not heeded.
func cancelOnInterrupt(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(parent, os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
