package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// fromName binds a FROM item that names a CTE, a table, a view or files.
func (b *binder) fromName(s *scope, n *ast.RangeVar) (source, error) {
	if err := b.countTable(int(n.Location)); err != nil {
		return source{}, err
	}
	as := &relation{name: n.Relname}
	alias := aliasOr(n.Alias, n.Relname)
	var r *result
	var err error
	if c := s.findCTE(n.Relname); c != nil && n.Schemaname == "" {
		r, err = b.readCTE(c, alias)
	} else if b.namesMessage(n) {
		r = b.readMessage()
	} else if found := b.findRelation(n); found != nil {
		if err := b.checkIndexSchema(n, found); err != nil {
			return source{}, err
		}
		as.schema = found.Name.Schema
		r, err = b.readRelation(found, alias)
	} else if system := b.findSystem(n); system != nil {
		as.schema = b.systemName(n).Schema
		r = b.readSystem(b.systemName(n), system, alias)
	} else if n.Schemaname == "" && looksLikePath(n.Relname) {
		as.name, as.path = fileStem(n.Relname), n.Relname
		r, err = b.readFiles(format.Request{Paths: []string{n.Relname}}, aliasOr(n.Alias, as.name))
	} else {
		err = b.unknownTable(s, n)
	}
	if err != nil {
		return source{}, err
	}
	return b.offer(s, r, as, n.Alias)
}

func aliasOr(alias *ast.Alias, name string) string {
	if alias != nil {
		return alias.Aliasname
	}
	return name
}

// findRelation returns the table or view that a name means; nil if that is none, or a
// system table. In a view's query, a name means what it did when the view was made.
func (b *binder) findRelation(n *ast.RangeVar) *catalog.Relation {
	for _, schema := range b.searchPath(n) {
		name := catalog.Name{Schema: schema, Name: n.Relname}
		if len(b.views) > 0 {
			if present, reads := b.views[len(b.views)-1].View.Resolve(name); reads {
				return b.Catalog.Find(present)
			}
		} else if found := b.Catalog.Find(name); found != nil || b.isSystem(name) {
			return found
		}
	}
	return nil
}

func (b *binder) unknownTable(s *scope, n *ast.RangeVar) *sqlerr.Error {
	if inOtherDatabase(n) {
		return sqlerr.Unsupported("a reference to another database").At(int(n.Location))
	}
	if b.findSystem(n) != nil {
		return b.onlyForQueries(n)
	}
	var candidates []string
	if b.System != nil {
		candidates = b.System.SystemTables(n.Schemaname)
	}
	for ; s != nil; s = s.outer {
		for _, c := range s.ctes {
			candidates = append(candidates, c.def.Ctename)
		}
	}
	for _, r := range b.Catalog.In(b.searchPath(n)...) {
		candidates = append(candidates, r.Name.Name)
	}
	name := n.Relname
	if n.Schemaname != "" {
		name = n.Schemaname + "." + name
	}
	err := sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, name).At(int(n.Location))
	if n.Schemaname != "" && !b.Catalog.HasSchema(n.Schemaname) && !isReservedSchema(n.Schemaname) {
		err = err.WithHint("To read a file, put its name in quotes: '%s'.", name)
	}
	return err.Suggest(n.Relname, candidates)
}

func (b *binder) readRelation(r *catalog.Relation, alias string) (*result, error) {
	b.noteRead(r)
	if r.Table == nil {
		return b.readView(r)
	}
	width := len(r.Columns)
	if len(b.views) > 0 {
		width = min(width, b.views[len(b.views)-1].View.Reads[r.Name])
	}
	rows := b.scanTable(r, alias, width)
	b.nameTime(r, rows.columns)
	if w := b.watch; w != nil && w.table == r.Name && w.field < width {
		rows.columns[w.field].watch = w
	}
	return rows, nil
}

// noteRead records that the statement, or a view in it, names a relation.
func (b *binder) noteRead(r *catalog.Relation) {
	var view *catalog.Relation
	if len(b.views) == 0 {
		b.reads[r.Name] = len(r.Columns)
	} else {
		view = b.views[len(b.views)-1]
	}
	if b.OnRead != nil {
		b.OnRead(r, view)
	}
}

// scanTable reads a table's first columns.
func (b *binder) scanTable(r *catalog.Relation, alias string, width int) *result {
	return b.scanAll(&plan.Scan{Table: r.Table, Alias: alias, Stats: b.Stats(r.Table.ID)}, storedColumns(r)[:width])
}

// storedColumns returns a relation's columns, whose values give only their types.
func storedColumns(r *catalog.Relation) []column {
	columns := make([]column, len(r.Columns))
	for i, c := range r.Columns {
		columns[i] = column{name: c.Name, value: null(c.Type), declared: !c.Elastic, fromFile: r.FromFile != nil && r.FromFile[i]}
	}
	return columns
}

// scanAll makes a scan read all its fields, which the columns describe.
func (b *binder) scanAll(scan *plan.Scan, columns []column) *result {
	scan.Cols, scan.Fields = b.qualifiedColumns(scan.Alias, columns), make([]int, len(columns))
	for i := range columns {
		scan.Fields[i] = i
	}
	return &result{node: scan, columns: withColumns(columns, scan.Cols)}
}

func (b *binder) readView(view *catalog.Relation) (*result, error) {
	if slices.ContainsFunc(b.views, func(open *catalog.Relation) bool { return open.Name == view.Name }) {
		return nil, sqlerr.New(sqlerr.InvalidRecursion, `infinite recursion detected in view "%s"`, view.Name.Name)
	}
	b.views = append(b.views, view)
	r, err := b.query(nil, view.View.Query)
	b.views = b.views[:len(b.views)-1]
	if err != nil {
		return nil, unplaced(err)
	}
	columns, err := rename(r.columns, view.View.Aliases, "view", view.Name.Name)
	if err != nil || len(b.views) == 0 {
		return &result{node: r.node, columns: columns}, err
	}
	if width := b.views[len(b.views)-1].View.Reads[view.Name]; width < len(view.Columns) {
		columns = columns[:min(width, len(columns))]
	}
	return &result{node: r.node, columns: columns}, nil
}
