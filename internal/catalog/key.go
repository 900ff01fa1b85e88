package catalog

import "slices"

// A Key is an order in which a table can be read from any point on. No two rows
// agree on all of its parts.
type Key struct {
	Name string
	// Index is its place among the table's indexes, ByRowID or AsStored.
	Index int
	Parts []KeyPart
}

// ByRowID is the Index of the key that a table with no primary key has all the same.
const ByRowID = -1

// AsStored is the Index of the StoredKey.
const AsStored = -2

// StoredKey returns the Order of each segment as a key, which need not be unique and may
// have no parts.
func (t *Table) StoredKey() Key {
	key := Key{Name: "stored order", Index: AsStored}
	for _, by := range t.Order() {
		key.Parts = append(key.Parts, KeyPart{Field: by.Field, Descending: by.Descending, NullsFirst: by.Descending})
	}
	return key
}

// A KeyPart orders rows by one field.
type KeyPart struct {
	Field                  int
	Descending, NullsFirst bool
}

// RowIDField returns the field that holds each row's hidden id.
func (t *Table) RowIDField() int { return len(t.Columns) }

// RowKey returns the primary key, or else the order of the hidden ids.
func (t *Table) RowKey() Key {
	if key := t.PrimaryKey(); key != nil {
		return Key{Name: key.Name, Parts: key.parts()}
	}
	return Key{Name: "row id", Index: ByRowID, Parts: []KeyPart{{Field: t.RowIDField()}}}
}

// Keys returns the primary key, the ordered indexes from the oldest on, and last,
// without a primary key, the RowKey. An index's columns are followed by the rest of
// the RowKey.
func (t *Table) Keys() (keys []Key) {
	row := t.RowKey()
	for i, index := range t.Indexes {
		if index.Primary || index.Ordered {
			rest := slices.DeleteFunc(slices.Clone(row.Parts), func(p KeyPart) bool { return slices.Contains(index.Fields, p.Field) })
			keys = append(keys, Key{Name: index.Name, Index: i, Parts: append(index.parts(), rest...)})
		}
	}
	if row.Index == ByRowID {
		keys = append(keys, row)
	}
	return keys
}

func (x *Index) parts() []KeyPart {
	parts := make([]KeyPart, len(x.Fields))
	for i, field := range x.Fields {
		if parts[i] = (KeyPart{field, x.Descending[i], x.Descending[i]}); x.Ordered {
			parts[i].NullsFirst = x.NullsFirst[i]
		}
	}
	return parts
}

// Reversed returns the part that orders the other way.
func (p KeyPart) Reversed() KeyPart { return KeyPart{p.Field, !p.Descending, !p.NullsFirst} }

// Reversed returns k read from its end.
func (k Key) Reversed() Key {
	k.Parts = slices.Clone(k.Parts)
	for i, p := range k.Parts {
		k.Parts[i] = p.Reversed()
	}
	return k
}

// StoresInOrderOf reports whether each run is sorted by a key.
func (t *Table) StoresInOrderOf(key Key) bool {
	return key.Index != ByRowID && t.Indexes[key.Index].Primary && t.SortBy == nil && t.Partitioning == nil && t.Hashing == nil
}
