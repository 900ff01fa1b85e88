package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// Most of the heap is columns, which hold no pointers and so cost a collection
	// little. Collecting often keeps the peak low.
	gcPercent = 40
	// ballastBytes spares a small heap the many collections that gcPercent would cause.
	ballastBytes = 64 << 20
)

// ballast counts as live heap. It is never touched, so it takes no real memory.
var ballast []byte

func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, ballastBytes)
		debug.SetGCPercent(gcPercent)
		runtime.KeepAlive(ballast)
	}
}

// uncountedBytes is about the least that the program needs beside its budget.
const uncountedBytes = 10 << 20

// limitHeap has the collector run, and give pages back, before garbage takes the process
// much past its budget.
func limitHeap(budget int64) {
	if budget > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(budget + max(budget/16, uncountedBytes) + int64(len(ballast)))
	}
}
