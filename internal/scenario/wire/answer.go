package wire

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
)

// An Answer is what a query should give, or what it gave.
type Answer struct {
	// Status is HTTP's. An answer in SQL has none.
	Status int
	Rows   []Row
	// Total stands in for the rows of a whole root type.
	Total *Total
	// Flaw says why a reply is no answer at all.
	Flaw string
}

// A Row is an entity.
type Row struct {
	ID      int64
	Content string
}

// A Total sums up entities.
type Total struct {
	Count int64
	IDSum big.Int
}

// Add counts one more entity.
func (t *Total) Add(id int64) {
	t.Count++
	t.IDSum.Add(&t.IDSum, big.NewInt(id))
}

// Sort puts the rows in order of id.
func (a *Answer) Sort() {
	slices.SortFunc(a.Rows, func(x, y Row) int { return cmp.Compare(x.ID, y.ID) })
}

// Difference says how a sorted answer first departs from the one wanted, or is empty.
func (a *Answer) Difference(want *Answer) string {
	switch {
	case a.Flaw != "":
		return a.Flaw
	case a.Status != 0 && a.Status != want.Status:
		return fmt.Sprintf("the status is %d, not %d", a.Status, want.Status)
	case want.Total != nil && (a.Total == nil || a.Total.Count != want.Total.Count || a.Total.IDSum.Cmp(&want.Total.IDSum) != 0):
		return "the count or the sum of ids differs"
	}
	for i, row := range a.Rows {
		switch {
		case i > 0 && row.ID == a.Rows[i-1].ID:
			return fmt.Sprintf("row %d is repeated", row.ID)
		case i == len(want.Rows) || row.ID < want.Rows[i].ID:
			return fmt.Sprintf("row %d should not be there", row.ID)
		case row.ID > want.Rows[i].ID:
			return fmt.Sprintf("row %d is missing", want.Rows[i].ID)
		case row.Content != want.Rows[i].Content:
			return fmt.Sprintf("row %d has other content", row.ID)
		}
	}
	if len(a.Rows) < len(want.Rows) {
		return fmt.Sprintf("row %d is missing", want.Rows[len(a.Rows)].ID)
	}
	return ""
}

// String gives the status, and the rows as leafContent has them.
func (a *Answer) String() string {
	text := string(appendRows(nil, a.Rows))
	if a.Total != nil {
		text = fmt.Sprintf(`{"count":%d,"idSum":%s}`, a.Total.Count, &a.Total.IDSum)
	}
	if a.Status == 0 {
		return text
	}
	return fmt.Sprint(a.Status, " ", text)
}
