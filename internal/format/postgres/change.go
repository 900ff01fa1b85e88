package postgres

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/jackc/pglogrepl"
)

// A Layout is a table as the changes that follow have it.
type Layout struct {
	OID uint32
	// Columns equals Published.Layout for as long as the table has the same ones.
	Columns string
	// Identity has the places of the columns by which an update or delete names its row.
	Identity []int
	// Full says that those are all columns, and need not be unique.
	Full  bool
	width int
}

// A Cell is a value as text, or NULL, or unchanged and left out.
type Cell = *pglogrepl.TupleDataColumn

// IsNull reports whether a cell is NULL.
func IsNull(c Cell) bool { return c.DataType == pglogrepl.TupleDataTypeNull }

// IsUnchanged reports whether a cell is left out, as a long value is that an update has kept.
func IsUnchanged(c Cell) bool { return c.DataType == pglogrepl.TupleDataTypeToast }

// A Change inserts, updates or deletes one row, or with neither Old nor New empties its table.
type Change struct {
	// Commit is where its transaction commits.
	Commit LSN
	XID    uint32
	Table  *Layout
	// Old has at least the Identity of the row that goes, and New is the row that comes.
	Old, New []Cell
	// Bytes is about the memory that it takes.
	Bytes int
}

func digest(facts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", facts))
	return fmt.Sprintf("%x", sum[:12])
}

func layoutOf(columns []Column) string {
	var facts []any
	for _, c := range columns {
		facts = append(facts, c.Name, c.OID, c.Modifier)
	}
	return digest(facts...)
}

// A changeReader reads the messages of pgoutput.
type changeReader struct {
	layouts map[uint32]*Layout
	commit  LSN // 0 between transactions
	xid     uint32
	changes []Change
}

// read returns what one message adds, which is valid until the next call.
func (r *changeReader) read(data []byte) (more Backlog, err error) {
	if data[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
		alive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if r.commit == 0 {
			more.Through = LSN(alive.ServerWALEnd)
		}
		return more, err
	}
	logged, err := pglogrepl.ParseXLogData(data[1:])
	if err != nil {
		return more, err
	}
	message, err := pglogrepl.Parse(logged.WALData)
	if r.changes = r.changes[:0]; err != nil {
		return more, err
	}
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		r.commit, r.xid = LSN(m.FinalLSN), m.Xid
	case *pglogrepl.CommitMessage:
		r.commit, more.Through = 0, LSN(m.TransactionEndLSN)
	case *pglogrepl.RelationMessage:
		r.describe(m)
	case *pglogrepl.InsertMessage:
		err = r.add(m.RelationID, nil, m.Tuple.Columns)
	case *pglogrepl.UpdateMessage:
		if m.OldTuple == nil { // the identity is as it was
			m.OldTuple = m.NewTuple
		}
		err = r.add(m.RelationID, m.OldTuple.Columns, m.NewTuple.Columns)
	case *pglogrepl.DeleteMessage:
		err = r.add(m.RelationID, m.OldTuple.Columns, nil)
	case *pglogrepl.TruncateMessage:
		for _, table := range m.RelationIDs {
			err = errors.Join(err, r.add(table, nil, nil))
		}
	}
	for _, c := range r.changes {
		more.Bytes += c.Bytes
	}
	more.Changes = r.changes
	return more, err
}

func (r *changeReader) describe(m *pglogrepl.RelationMessage) {
	const inIdentity, full = 1, 'f'
	l := &Layout{OID: m.RelationID, Full: m.ReplicaIdentity == full, width: len(m.Columns)}
	columns := make([]Column, len(m.Columns))
	for i, c := range m.Columns {
		if columns[i] = (Column{Name: c.Name, SourceType: SourceType{c.DataType, c.TypeModifier}}); c.Flags&inIdentity != 0 {
			l.Identity = append(l.Identity, i)
		}
	}
	l.Columns, r.layouts[l.OID] = layoutOf(columns), l
}

func (r *changeReader) add(table uint32, gone, come []Cell) error {
	const changeBytes, cellBytes = 80, 48
	c := Change{Commit: r.commit, XID: r.xid, Table: r.layouts[table], Old: gone, New: come, Bytes: changeBytes}
	if c.Table == nil || c.Commit == 0 {
		return errors.New("a change comes before its table or transaction")
	}
	for _, row := range [][]Cell{gone, come} {
		if row != nil && len(row) != c.Table.width {
			return errors.New("a row does not have its table's columns")
		}
		for _, cell := range row {
			c.Bytes += cellBytes + len(cell.Data)
		}
	}
	r.changes = append(r.changes, c)
	return nil
}
