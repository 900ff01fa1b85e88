//go:build !linux

package parallel

// yieldCore does nothing, as Go has no call for it here.
func yieldCore() {}
