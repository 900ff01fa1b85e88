package hashtable

// MostCandidates returns the most rows that one key can make a Cursor try.
func (t *Table) MostCandidates() int {
	most := 0
	switch {
	case t.unique:
		return min(t.rows, 1)
	case t.layout == Everything:
		return t.rows
	case t.layout == Unchained:
		for i, entry := range t.directory[1:] {
			most = max(most, int(entry>>tagBits-t.directory[i]>>tagBits))
		}
	default:
		for i, end := range t.slots[1:] {
			most = max(most, int(end-t.slots[i]))
		}
	}
	return most
}
