package memory

// IdleBytes returns the size of the freed buffers that are kept for reuse. No account counts them.
func IdleBytes() int64 {
	idle.mu.Lock()
	defer idle.mu.Unlock()
	return int64(idle.bytes)
}
