package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const alterTag = "ALTER TABLE"

// redefine alters a table, and adds to the change the copy of its rows that this may need.
func (b *binder) redefine(change *Change, r *catalog.Relation, alter func(*draft) error) error {
	old := b.scanTable(r, r.Name.Name, len(r.Columns))
	d := draftOf(r)
	d.values = values(old.columns)
	if err := alter(d); err != nil {
		return err
	}
	if err := cmp.Or(b.checkColumns(d.Columns), checkLookup(d), d.checkPartitioning(), d.checkHashing()); err != nil {
		return err
	}
	if !d.rewritten && d.arrangedLike(r.Table) {
		b.put(d)
		return nil
	}
	d.ID = b.newTableID()
	rows, err := b.copyRows(b.put(d), old.node, d.values)
	if err == nil {
		rows.CopyOf, change.Copies = r.Table.ID, append(change.Copies, rows)
	}
	return err
}

// alteredTable finds the table of an ALTER TABLE. It is nil if the statement is to be skipped.
func (b *binder) alteredTable(n *ast.RangeVar, ifExists bool) (*catalog.Relation, error) {
	switch r := b.findRelation(n); {
	case r == nil && ifExists:
		return nil, nil
	case r != nil && r.View != nil:
		return nil, sqlerr.Unsupported("altering a view").At(int(n.Location))
	}
	return b.findTable(n)
}

func (b *binder) alterTable(n *ast.AlterTableStmt) (Statement, error) {
	if n.Objtype != ast.ObjectType_OBJECT_TABLE {
		return nil, sqlerr.Unsupported("ALTER %s", objectKeyword(n.Objtype))
	}
	r, err := b.alteredTable(n.Relation, n.MissingOk)
	if r == nil {
		return &Skipped{Tag: alterTag}, err
	}
	change := b.changed(alterTag)
	return change, placed(b.redefine(change, r, func(d *draft) error {
		for _, node := range n.Cmds {
			if err := b.alter(d, node.GetAlterTableCmd()); err != nil {
				return err
			}
		}
		return nil
	}), int(n.Relation.Location))
}

func (b *binder) alter(d *draft, n *ast.AlterTableCmd) error {
	switch n.Subtype {
	case ast.AlterTableType_AT_AddColumn:
		return b.appendColumn(d, n.Def.GetColumnDef(), n.MissingOk)
	case ast.AlterTableType_AT_DropColumn:
		return b.dropColumn(d, n)
	case ast.AlterTableType_AT_AddConstraint:
		return b.addConstraints(d, []constraint{{Constraint: n.Def.GetConstraint()}})
	case ast.AlterTableType_AT_DropConstraint:
		return b.dropConstraint(d, n)
	case ast.AlterTableType_AT_SetRelOptions:
		return d.setOptions(n.Def.GetList().GetItems())
	case ast.AlterTableType_AT_ResetRelOptions:
		return d.resetOptions(n.Def.GetList().GetItems())
	case ast.AlterTableType_AT_ColumnDefault, ast.AlterTableType_AT_SetNotNull, ast.AlterTableType_AT_DropNotNull:
		return b.alterColumn(d, n)
	case ast.AlterTableType_AT_AlterColumnType:
		if n.Def == nil {
			return b.loosenColumn(d, n.Name)
		}
	}
	return sqlerr.Unsupported("ALTER TABLE … %s", upperWords(strings.TrimPrefix(n.Subtype.String(), "AT_")))
}

// appendColumn adds a column to a table that has rows, which take its default.
func (b *binder) appendColumn(d *draft, def *ast.ColumnDef, ifNotExists bool) error {
	if d.hasColumn(def.Colname) {
		if ifNotExists {
			return nil
		}
		return d.columnExists(def.Colname).At(int(def.Location))
	}
	keys, err := b.addColumn(d, def)
	if err != nil {
		return err
	}
	c := &d.Columns[len(d.Columns)-1]
	value, err := b.defaultOf(*c)
	if err != nil {
		return err
	}
	if c.Elastic {
		c.Type = b.holding(c.Type, nil, value)
	}
	if value, err = b.storable(*c, value); err != nil {
		return err
	}
	d.values, d.rewritten = append(d.values, value), true
	return b.addConstraints(d, keys)
}

func (d *draft) hasColumn(name string) bool {
	return slices.ContainsFunc(d.Columns, func(c catalog.Column) bool { return c.Name == name })
}

func (d *draft) columnExists(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" of relation "%s" already exists`, name, d.Name)
}

// dropColumn drops a column, and the table's own keys and indexes that hold it.
func (b *binder) dropColumn(d *draft, n *ast.AlterTableCmd) error {
	field, err := d.field(n.Name)
	if n.MissingOk && hasCode(err, sqlerr.UndefinedColumn) {
		return nil
	} else if err != nil {
		return err
	}
	if d.Partitioning != nil && d.Partitioning.Field == field {
		return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot drop column "%s" because it is the time column of table "%s"`, n.Name, d.Name).
			WithHint("Use ALTER TABLE ... RESET (time_column) first.")
	}
	if d.Hashing != nil && slices.Contains(d.Hashing.Fields, field) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot drop column "%s" because table "%s" is distributed by it`, n.Name, d.Name).
			WithHint("Use ALTER TABLE ... RESET (distribute_by) first.")
	}
	b.put(d)
	dropped := "column " + n.Name + " of table " + d.Name
	if err := b.withdrawColumn(d.name(), field, dropped, n.Behavior); err != nil {
		return err
	}
	d.rewritten = true
	return b.dropFrom(d, dropped, n.Behavior, func() { d.removeField(field) })
}

func (d *draft) removeField(field int) {
	d.comments = withComment(d.comments, d.Columns[field].Name, "")
	d.Columns, d.fromFile, d.values = slices.Delete(d.Columns, field, field+1), slices.Delete(d.fromFile, field, field+1), slices.Delete(d.values, field, field+1)
	d.Indexes = slices.DeleteFunc(d.Indexes, func(index catalog.Index) bool {
		return slices.Contains(index.Fields, field) || slices.Contains(index.Include, field)
	})
	d.ForeignKeys = slices.DeleteFunc(d.ForeignKeys, func(key catalog.ForeignKey) bool { return slices.Contains(key.Fields, field) })
	d.Bitmaps = slices.DeleteFunc(d.Bitmaps, func(index catalog.Bitmap) bool { return index.Field == field })
	d.SortBy = slices.DeleteFunc(d.SortBy, func(key catalog.SortKey) bool { return key.Field == field })
	closeGap := func(other *int) {
		if *other > field {
			*other--
		}
	}
	closeGaps := func(fields *[]int) {
		*fields = slices.Clone(*fields)
		for i := range *fields {
			closeGap(&(*fields)[i])
		}
	}
	for i := range d.Indexes {
		closeGaps(&d.Indexes[i].Fields)
		closeGaps(&d.Indexes[i].Include)
	}
	for i := range d.ForeignKeys {
		closeGaps(&d.ForeignKeys[i].Fields)
	}
	for i := range d.Bitmaps {
		closeGap(&d.Bitmaps[i].Field)
	}
	for i := range d.SortBy {
		closeGap(&d.SortBy[i].Field)
	}
	if d.Partitioning != nil {
		closeGap(&d.Partitioning.Field)
	}
	if d.Hashing != nil {
		d.Hashing = new(*d.Hashing)
		closeGaps(&d.Hashing.Fields)
	}
}

// dropFrom runs remove, which may take away indexes that foreign keys refer to.
func (b *binder) dropFrom(d *draft, dropped string, behavior ast.DropBehavior, remove func()) error {
	before := d.relation()
	remove()
	d.rewritten = d.rewritten || len(d.Indexes) < len(before.Table.Indexes) || len(d.Bitmaps) < len(before.Table.Bitmaps)
	b.put(d)
	err := b.dropOrphans(before, dropped, behavior)
	d.ForeignKeys = slices.Clone(b.Catalog.Find(d.name()).Table.ForeignKeys) // some may have been to itself
	return err
}

func (b *binder) dropConstraint(d *draft, n *ast.AlterTableCmd) error {
	if at := d.foreignKeyNamed(n.Name); at >= 0 {
		d.ForeignKeys = slices.Delete(d.ForeignKeys, at, at+1)
		return nil
	}
	if at := d.indexNamed(n.Name); at >= 0 && d.Indexes[at].Unique {
		return b.dropFrom(d, "constraint "+n.Name+" on table "+d.Name, n.Behavior, func() { d.Indexes = slices.Delete(d.Indexes, at, at+1) })
	}
	if n.MissingOk {
		return nil
	}
	return d.unknownConstraint(n.Name)
}

func (b *binder) alterColumn(d *draft, n *ast.AlterTableCmd) error {
	field, err := d.field(n.Name)
	if err != nil {
		return err
	}
	switch c, key := &d.Columns[field], d.PrimaryKey(); {
	case n.Subtype == ast.AlterTableType_AT_SetNotNull:
		d.rewritten = d.rewritten || !c.NotNull // the copy checks the rows
		c.NotNull = true
	case c.Identity != nil:
		err = sqlerr.New(sqlerr.SyntaxError, `column "%s" of relation "%s" is an identity column`, c.Name, d.Name)
	case n.Subtype == ast.AlterTableType_AT_ColumnDefault && n.Def != nil:
		c.Default, err = b.defaultText(*c, n.Def)
	case n.Subtype == ast.AlterTableType_AT_ColumnDefault:
		c.Default = ""
	case key != nil && slices.Contains(key.Fields, field):
		err = sqlerr.New(sqlerr.InvalidTableDefinition, `column "%s" is in a primary key`, c.Name)
	default:
		c.NotNull = false
	}
	return err
}
