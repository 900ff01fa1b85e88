package table

// minShare is the fewest rows worth taking from each run at a time.
const minShare = 64

// Sorting makes Next take about n rows in all, and part rows that tie, so that no value can
// make a chunk long. No row of a chunk then comes after one of a later chunk.
func (w *Walker) Sorting() { w.sorted = true }

// Sort puts the positions that Next gave since the last call in the order of the first parts
// of the key. A chunk from one run is so already.
func (w *Walker) Sort(positions []int32, parts int) []int32 {
	mixed := w.mixed
	if w.mixed = false; !mixed || w.err != nil || len(positions) < 2 {
		return positions
	}
	chain, _ := w.version.Segments()
	alone := w.work
	alone.Threads = 1
	positions, w.err = w.version.sortRows(chain, positions, w.parts[:parts], false, alone)
	return positions
}

// splitBySegment walks each segment as a run, since the stored order starts anew with each
// partition. Such a walk only goes forwards.
func (w *Walker) splitBySegment() {
	var walks []runWalk
	for _, r := range w.runs {
		for i, s := range r.Run.Segments {
			r.at = r.Run.Start(i)
			r.end, r.stop = r.at+s.Rows(), r.at+s.Rows()
			walks = append(walks, r)
		}
	}
	w.runs = walks
}
