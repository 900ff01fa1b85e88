package sqlerr

import "runtime/debug"

// Guard makes a panic an error, so that it ends one piece of work and not the process.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = OfPanic(cause)
		}
	}()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a mapped file may be cut short
	return work()
}

// OfPanic is called where a panic is recovered, so that its detail is that panic's stack.
func OfPanic(cause any) *Error {
	return New(InternalError, "internal error: %v", cause).WithDetail("%s", debug.Stack())
}
