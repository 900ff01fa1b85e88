package stream

import (
	"sync"
	"weak"
)

// Fetched messages are garbage within a moment, and would have a small heap collected many
// times a second. A ballast counts as live heap, and is never read or written.
type ballast struct{ bytes []byte }

const maxBallastBytes = 512 << 20

var onlyBallast struct {
	sync.Mutex
	ballast weak.Pointer[ballast]
}

// holdBallast returns the process's one ballast, which goes with its last holder.
func holdBallast(memoryLimit int64) *ballast {
	onlyBallast.Lock()
	defer onlyBallast.Unlock()
	held := onlyBallast.ballast.Value()
	if held == nil {
		held = &ballast{make([]byte, min(memoryLimit/32, maxBallastBytes))}
		onlyBallast.ballast = weak.Make(held)
	}
	return held
}
