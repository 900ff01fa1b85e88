package sqlerr

import "runtime/debug"

// Guard makes a panic an error, so that it ends one piece of work and not the process.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = New(InternalError, "internal error: %v", cause).WithDetail("%s", debug.Stack())
		}
	}()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a mapped file may be cut short
	return work()
}
