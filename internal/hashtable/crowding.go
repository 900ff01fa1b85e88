package hashtable

// Crowding returns the most rows that one key can make a Cursor try, and how many the key
// of an average row does. The table is not a Lasting one.
func (t *Table) Crowding() (most, usual int) {
	squares := 0
	count := func(rows int) { most, squares = max(most, rows), squares+rows*rows }
	switch {
	case t.unique:
		return 1, 1
	case t.layout == Everything:
		count(t.rows)
	default:
		for i, end := range t.slots[1:] {
			count(int(end - t.slots[i]))
		}
	}
	return most, squares / max(t.rows, 1)
}
