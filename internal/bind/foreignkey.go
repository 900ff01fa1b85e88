package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func (b *binder) addForeignKey(d *draft, c constraint) error {
	acts := func(action string) bool { return action != "" && action != "a" && action != "r" }
	if acts(c.FkDelAction) || acts(c.FkUpdAction) {
		return sqlerr.Unsupported("a referential action other than NO ACTION or RESTRICT").WithHint("Foreign keys are declared, and not enforced.")
	}
	if c.FkWithPeriod || c.PkWithPeriod {
		return sqlerr.Unsupported("PERIOD")
	}
	b.put(d) // it may be its own parent
	parent, err := b.findTable(c.Pktable)
	if err != nil {
		return err
	}
	if parent.Temporary() != (d.Schema == b.TempSchema) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "a foreign key cannot join a temporary table and a permanent one")
	}
	fields, err := d.keyFields(c.keyElems(c.FkAttrs))
	if err != nil {
		return err
	}
	parentFields, err := referencedFields(parent, c.PkAttrs)
	if err != nil {
		return err
	}
	if len(fields) != len(parentFields) {
		return sqlerr.New(sqlerr.InvalidForeignKey, "number of referencing and referenced columns for foreign key disagree")
	}
	key := catalog.ForeignKey{Name: c.Conname, Fields: fields, Parent: parent.Name, ParentColumns: fieldNames(parent.Table, parentFields)}
	taken := func(name string) bool { return d.foreignKeyNamed(name) >= 0 || d.indexNamed(name) >= 0 }
	if key.Name == "" {
		key.Name = chooseName(d.Name, fieldNames(&d.Table, fields), "fkey", taken)
	} else if taken(key.Name) {
		return d.duplicateConstraint(key.Name)
	}
	for i, field := range fields {
		from, to := d.Columns[field], parent.Columns[parentFields[i]]
		if _, err := expr.Operator("=", null(from.Type), null(to.Type), b.Env); err != nil {
			return sqlerr.New(sqlerr.DatatypeMismatch, `foreign key constraint "%s" cannot be implemented`, key.Name).
				WithDetail(`Key columns "%s" and "%s" are of incompatible types: %s and %s.`, from.Name, to.Name, from.Type.Name(), to.Type.Name())
		}
	}
	d.ForeignKeys = append(d.ForeignKeys, key)
	return nil
}

// referencedFields resolves the columns after REFERENCES; an empty list is the primary key.
func referencedFields(parent *catalog.Relation, listed []*ast.Node) ([]int, error) {
	if len(listed) == 0 {
		if key := parent.Table.PrimaryKey(); key != nil {
			return key.Fields, nil
		}
		return nil, sqlerr.New(sqlerr.UndefinedObject, `there is no primary key for referenced table "%s"`, parent.Name.Name)
	}
	fields, err := each(texts(listed), draftOf(parent).field)
	if err == nil && uniqueOn(parent.Table, fieldNames(parent.Table, fields)) == nil {
		err = sqlerr.New(sqlerr.InvalidForeignKey, `there is no unique constraint matching given keys for referenced table "%s"`, parent.Name.Name)
	}
	return fields, err
}

func (d *draft) foreignKeyNamed(name string) int {
	return slices.IndexFunc(d.ForeignKeys, func(key catalog.ForeignKey) bool { return key.Name == name })
}

// children returns the tables that have a foreign key to a parent.
func (b *binder) children(parent catalog.Name) []*catalog.Relation {
	return slices.DeleteFunc(b.Catalog.All(), func(r *catalog.Relation) bool {
		return r.Table == nil || !slices.ContainsFunc(r.Table.ForeignKeys, func(key catalog.ForeignKey) bool { return key.Parent == parent })
	})
}

// dropOrphans deals with the foreign keys whose parent has lost the key that it
// had before, or is gone. What was dropped is named for the error.
func (b *binder) dropOrphans(before *catalog.Relation, dropped string, behavior ast.DropBehavior) error {
	now := b.Catalog.Find(before.Name)
	orphaned := func(key catalog.ForeignKey) bool {
		return key.Parent == before.Name &&
			(now == nil || uniqueOn(before.Table, key.ParentColumns) != nil && uniqueOn(now.Table, key.ParentColumns) == nil)
	}
	for _, child := range b.children(before.Name) {
		d := draftOf(child)
		at := slices.IndexFunc(d.ForeignKeys, orphaned)
		if at < 0 {
			continue
		}
		if behavior != ast.DropBehavior_DROP_CASCADE {
			return stillNeeded(dropped, "constraint "+d.ForeignKeys[at].Name+" on table "+d.Name)
		}
		d.ForeignKeys = slices.DeleteFunc(d.ForeignKeys, orphaned)
		b.put(d)
	}
	return nil
}

// redirectChildren applies a renaming to each foreign key to a parent.
func (b *binder) redirectChildren(parent catalog.Name, redirect func(*catalog.ForeignKey)) {
	for _, child := range b.children(parent) {
		d := draftOf(child)
		for i := range d.ForeignKeys {
			if key := &d.ForeignKeys[i]; key.Parent == parent {
				key.ParentColumns = slices.Clone(key.ParentColumns)
				redirect(key)
			}
		}
		b.put(d)
	}
}
