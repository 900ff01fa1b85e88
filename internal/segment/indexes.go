package segment

// Indexes returns how many join indexes the run was written with.
func (r *Run) Indexes() int { return len(r.indexes) }
