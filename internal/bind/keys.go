package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A constraint is one of a table, or with column set, one written on that column.
type constraint struct {
	*ast.Constraint
	column string
}

// keyElems returns the columns of a constraint, of which listed are written out.
func (c constraint) keyElems(listed []*ast.Node) []*ast.IndexElem {
	if c.column != "" && len(listed) == 0 {
		return []*ast.IndexElem{{Name: c.column}}
	}
	return indexElems(listed)
}

// indexElems reads a list of columns, each a bare name or one with a direction.
func indexElems(nodes []*ast.Node) []*ast.IndexElem {
	elems := make([]*ast.IndexElem, len(nodes))
	for i, node := range nodes {
		if elems[i] = node.GetIndexElem(); elems[i] == nil {
			elems[i] = &ast.IndexElem{Name: node.GetString_().GetSval()}
		}
	}
	return elems
}

func unsupportedConstraint(c *ast.Constraint) error {
	name := strings.TrimPrefix(strings.TrimPrefix(c.Contype.String(), "CONSTR_"), "ATTR_")
	switch name {
	case "GENERATED":
		name = "a generated column"
	case "NOTNULL":
		name = "NOT NULL as a table constraint"
	}
	return sqlerr.Unsupported("%s", strings.ReplaceAll(name, "_", " ")).At(int(c.Location))
}

// addConstraints adds the primary key first, and last the foreign keys, which may refer to it.
func (b *binder) addConstraints(d *draft, list []constraint) error {
	rank := map[ast.ConstrType]int{ast.ConstrType_CONSTR_PRIMARY: -1, ast.ConstrType_CONSTR_FOREIGN: 1}
	slices.SortStableFunc(list, func(x, y constraint) int { return rank[x.Contype] - rank[y.Contype] })
	before := len(d.Indexes)
	for _, c := range list {
		var err error
		switch c.Contype {
		case ast.ConstrType_CONSTR_PRIMARY, ast.ConstrType_CONSTR_UNIQUE:
			err = b.addKey(d, c, before == 0)
		case ast.ConstrType_CONSTR_FOREIGN:
			err = b.addForeignKey(d, c)
		default:
			err = unsupportedConstraint(c.Constraint)
		}
		if err != nil {
			return placed(err, int(c.Location))
		}
	}
	return nil
}

// addKey adds a primary key or a unique constraint. With merge, one that has no
// name and repeats another is left out.
func (b *binder) addKey(d *draft, c constraint, merge bool) error {
	if err := refuse(-1, feature{c.Deferrable, "DEFERRABLE"}, feature{c.NullsNotDistinct, "NULLS NOT DISTINCT"},
		feature{len(c.Including) > 0, "INCLUDE"}, feature{c.WithoutOverlaps, "WITHOUT OVERLAPS"}, feature{len(c.Options) > 0, "WITH on a key"},
		feature{c.Indexname != "" || c.Indexspace != "", "USING INDEX"}); err != nil {
		return err
	}
	index, err := d.indexOn(c.keyElems(c.Keys))
	if err != nil {
		return err
	}
	index.Name, index.Unique, index.Primary = c.Conname, true, c.Contype == ast.ConstrType_CONSTR_PRIMARY
	if merge && !index.Primary && index.Name == "" &&
		slices.ContainsFunc(d.Indexes, func(other catalog.Index) bool { return other.Unique && slices.Equal(other.Fields, index.Fields) }) {
		return nil
	}
	if d.foreignKeyNamed(index.Name) >= 0 {
		return d.duplicateConstraint(index.Name)
	}
	return b.addIndex(d, index, "key")
}

// keyFields resolves the columns of a key.
func (d *draft) keyFields(elems []*ast.IndexElem) ([]int, error) {
	var fields []int
	for _, elem := range elems {
		if err := refuse(-1, feature{elem.Expr != nil, "an expression in a key"},
			feature{len(elem.Collation)+len(elem.Opclass) > 0, "a collation or operator class in a key"}); err != nil {
			return nil, err
		}
		field, err := d.field(elem.Name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(fields, field) {
			return nil, duplicateColumn(elem.Name)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// indexOn returns an index of the given columns, with no name yet.
func (d *draft) indexOn(elems []*ast.IndexElem) (index catalog.Index, err error) {
	if index.Fields, err = d.keyFields(elems); err != nil {
		return index, err
	}
	for i, field := range index.Fields {
		if t := d.Columns[field].Type; t.ID == types.JSON || t.Elem == types.JSON {
			return index, sqlerr.New(sqlerr.UndefinedObject, `column "%s" cannot be in a key: type %s has no equality`, elems[i].Name, t.Name()).WithHint("Use jsonb.")
		}
		index.Descending = append(index.Descending, elems[i].Ordering == ast.SortByDir_SORTBY_DESC)
	}
	return index, nil
}

// addIndex adds an index. One that has no name gets one that ends in the label.
func (b *binder) addIndex(d *draft, index catalog.Index, label string) error {
	if index.Primary && d.PrimaryKey() != nil {
		return sqlerr.New(sqlerr.InvalidTableDefinition, `multiple primary keys for table "%s" are not allowed`, d.Name)
	}
	if err := b.nameIndex(d, &index, label); err != nil {
		return err
	}
	at := len(d.Indexes)
	if index.Primary {
		at = 0
		for _, field := range index.Fields {
			d.Columns[field].NotNull = true
		}
	}
	d.Indexes, d.rewritten = slices.Insert(d.Indexes, at, index), true
	return nil
}

func (b *binder) nameIndex(d *draft, index *catalog.Index, label string) error {
	b.put(d) // so that its own names count as taken
	taken := func(name string) bool { return b.nameTaken(catalog.Name{Schema: d.Schema, Name: name}) }
	switch {
	case index.Name == "" && index.Primary:
		index.Name = chooseName(d.Name, nil, "pkey", taken)
	case index.Name == "":
		index.Name = chooseName(d.Name, fieldNames(&d.Table, index.Fields), label, taken)
	case taken(index.Name):
		return duplicateTable(index.Name)
	}
	return nil
}

// nameTaken reports whether a table, view or index has a name.
func (b *binder) nameTaken(name catalog.Name) bool {
	return b.Catalog.FindIndex(name) != nil || b.Catalog.Find(name) != nil
}

// chooseName returns table_columns_label, cut to the length of a name, and numbered if it is taken.
func chooseName(table string, columns []string, label string, taken func(string) bool) string {
	for n := 0; ; n++ {
		head, middle, tail := table, "", "_"+label
		if len(columns) > 0 {
			middle = "_" + strings.Join(columns, "_")
		}
		if n > 0 {
			tail += strconv.Itoa(n)
		}
		for len(head)+len(middle)+len(tail) > parse.MaxNameBytes {
			if len(head) >= len(middle) {
				head = head[:len(head)-1]
			} else {
				middle = middle[:len(middle)-1]
			}
		}
		if name := strings.ToValidUTF8(head+middle+tail, ""); !taken(name) {
			return name
		}
	}
}

func (d *draft) indexNamed(name string) int {
	return slices.IndexFunc(d.Indexes, func(index catalog.Index) bool { return index.Name == name })
}

func (d *draft) duplicateConstraint(name string) error {
	return sqlerr.New(sqlerr.DuplicateObject, `constraint "%s" for relation "%s" already exists`, name, d.Name)
}

func (d *draft) unknownConstraint(name string) error {
	var names []string
	for _, index := range d.Indexes {
		names = append(names, index.Name)
	}
	for _, key := range d.ForeignKeys {
		names = append(names, key.Name)
	}
	return sqlerr.New(sqlerr.UndefinedObject, `constraint "%s" of relation "%s" does not exist`, name, d.Name).Suggest(name, names)
}

// uniqueOn returns the places of the unique indexes of just these columns, in any order.
func uniqueOn(t *catalog.Table, columns []string) []int {
	var found []int
	columns = slices.Sorted(slices.Values(columns))
	for i, index := range t.Indexes {
		if index.Unique && slices.Equal(slices.Sorted(slices.Values(fieldNames(t, index.Fields))), columns) {
			found = append(found, i)
		}
	}
	return found
}
