// Package plan owns the nodes of a query plan. They are plain data: package bind
// makes them, optimize rewrites them, and exec runs them.
//
// Nodes refer to columns by id, never by position. A column is defined by one
// node, and keeps its id as it passes through others. A reference to a column
// that no input produces is a correlation: it reads the row of an enclosing
// query, or of the left side of an enclosing join (LATERAL).
package plan

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
)

// A Node produces rows. Nodes form a tree: only a Shared is reached twice.
type Node interface {
	// Columns returns the output, in order, not to be written.
	Columns() []expr.Column
	// Inputs returns the places that hold the node's inputs.
	Inputs() []*Node
	Info() *Estimate
}

// An Estimate is what the optimiser expects of a node.
type Estimate struct{ EstimatedRows float64 }

// Info implements Node.
func (e *Estimate) Info() *Estimate { return e }

// IDs hands out the column ids of one statement.
type IDs struct{ last expr.ColumnID }

// Column returns a column with a new id.
func (ids *IDs) Column(name string, t types.Type) expr.Column {
	ids.last++
	return expr.Column{ID: ids.last, Name: name, Type: t}
}

// Scan reads a stored table or files.
type Scan struct {
	Estimate
	Table *catalog.Table // nil for files
	Files format.Table
	Alias string
	Stats stats.Table
	// Cols[i] is field Fields[i] of the table.
	Cols   []expr.Column
	Fields []int
	// Conds, set by the optimiser, are conditions on Cols that each row meets.
	Conds []*expr.Expr
	// Slots, set by the optimiser, says what each column with SlotField is.
	Slots []Slots
	// Seek, unless nil, is how the optimiser has the rows found.
	Seek *Seek
	// Share says that each node of a cluster reads only its own segments.
	Share bool
}

// SlotField stands in Scan.Fields for a column that a link gives.
const SlotField = catalog.PositionField - 1

// Slots is a column that numbers the values of some Fields as keys of table To.
type Slots struct {
	Column   expr.ColumnID
	Fields   []int
	To       *catalog.Table
	ToFields []int
}

// Values produces constant rows. A SELECT without FROM reads one row of no columns.
type Values struct {
	Estimate
	Cols []expr.Column
	Rows [][]types.Value
}

// OneRow returns one row of no columns.
func OneRow() *Values { return &Values{Rows: make([][]types.Value, 1)} }

// Filter keeps the rows for which all Conds are true. They may hold subqueries.
type Filter struct {
	Estimate
	Input Node
	Conds []*expr.Expr
}

// Project produces exactly Cols, each computed by its Expr, which may hold
// subqueries. A column of the input passes through, under its own id, when its
// Expr is a reference to itself. No id is in Cols twice.
type Project struct {
	Estimate
	Input Node
	Cols  []expr.Column
	Exprs []*expr.Expr
}

// Pick returns a Project that passes the given columns through.
func Pick(input Node, columns []expr.Column) *Project {
	return &Project{Input: input, Cols: slices.Clone(columns), Exprs: Refs(columns)}
}

// Add appends an output column.
func (n *Project) Add(c expr.Column, e *expr.Expr) {
	n.Cols, n.Exprs = append(n.Cols, c), append(n.Exprs, e)
}

// A SortKey orders rows by a column of the input.
type SortKey struct {
	Column     expr.Column
	Descending bool
	NullsFirst bool
}

// Sort orders its input. The order lasts through Project, Filter, Limit and Expand.
type Sort struct {
	Estimate
	Input Node
	Keys  []SortKey
	// Top, set by the optimiser, is how many first rows are needed; 0 is all.
	Top int64
	// KeyOffset says that the query pages. For Paced, see Seek.
	KeyOffset, Paced bool
}

// Limit skips Offset rows and then passes Count; a negative Count is all.
type Limit struct {
	Estimate
	Input         Node
	Count, Offset int64
}

// SortBelow returns the Sort whose rows n takes, all and in order, or nil.
func (n *Limit) SortBelow() *Sort {
	sort, _ := BelowProjects(n.Input).(*Sort)
	return sort
}

// BelowProjects returns the first node from n down that is not a Project.
func BelowProjects(n Node) Node {
	for p, ok := n.(*Project); ok; p, ok = n.(*Project) {
		n = p.Input
	}
	return n
}

// Union is UNION ALL. Column i of each input has the type of Cols[i], and
// becomes it.
type Union struct {
	Estimate
	Branches []Node
	Cols     []expr.Column
}

// Expand repeats each input row for each row of its set-returning calls, which
// advance together and give NULL once they end. It adds their outputs, and then
// Ordinality, a bigint that counts from 1, unless its id is 0.
type Expand struct {
	Estimate
	Input      Node
	Calls      []SetCall
	Ordinality expr.Column
}

// A SetCall is a call of a set-returning function, as expr.ResolveSet made it.
// It holds no subquery.
type SetCall struct {
	Call *expr.Expr
	Outs []expr.Column
}

// A Shared is a plan that runs at most once, however many SharedScans read it.
type Shared struct {
	Name string
	Plan Node
	// Optional says that each reader may run a copy of its own instead.
	Optional bool
}

// SharedScan reads a Shared. Cols[i] is its column Fields[i], under a new id.
type SharedScan struct {
	Estimate
	Shared *Shared
	Cols   []expr.Column
	Fields []int
}

// Recursive produces Seed, and then runs Step on the rows last produced until
// there are none. Both have Cols' types, by position. If Distinct, rows that
// were produced before are dropped.
type Recursive struct {
	Estimate
	// ID, the id of some column that is used for nothing else, pairs the node with
	// its WorkScan.
	ID         expr.ColumnID
	Name       string
	Seed, Step Node
	Cols       []expr.Column
	Distinct   bool
}

// WorkScan reads all columns of the rows that its Recursive last produced.
type WorkScan struct {
	Estimate
	ID   expr.ColumnID
	Cols []expr.Column
}

// Columns implements Node.
func (n *Expand) Columns() []expr.Column {
	columns := slices.Clone(n.Input.Columns())
	for _, call := range n.Calls {
		columns = append(columns, call.Outs...)
	}
	if n.Ordinality.ID != 0 {
		columns = append(columns, n.Ordinality)
	}
	return columns
}

// Inputs implements Node.
func (n *Union) Inputs() []*Node {
	inputs := make([]*Node, len(n.Branches))
	for i := range inputs {
		inputs[i] = &n.Branches[i]
	}
	return inputs
}

// Inputs implements Node.
func (n *Recursive) Inputs() []*Node { return []*Node{&n.Seed, &n.Step} }

// Columns implements Node.
func (n *Scan) Columns() []expr.Column { return n.Cols }

// Columns implements Node.
func (n *Values) Columns() []expr.Column { return n.Cols }

// Columns implements Node.
func (n *Project) Columns() []expr.Column { return n.Cols }

// Columns implements Node.
func (n *Union) Columns() []expr.Column { return n.Cols }

// Columns implements Node.
func (n *SharedScan) Columns() []expr.Column { return n.Cols }

// Columns implements Node.
func (n *Recursive) Columns() []expr.Column { return n.Cols }

// Columns implements Node.
func (n *WorkScan) Columns() []expr.Column { return n.Cols }

// Columns implements Node.
func (n *Filter) Columns() []expr.Column { return n.Input.Columns() }

// Columns implements Node.
func (n *Sort) Columns() []expr.Column { return n.Input.Columns() }

// Columns implements Node.
func (n *Limit) Columns() []expr.Column { return n.Input.Columns() }

// Inputs implements Node.
func (*Scan) Inputs() []*Node { return nil }

// Inputs implements Node.
func (*Values) Inputs() []*Node { return nil }

// Inputs implements Node.
func (*SharedScan) Inputs() []*Node { return nil }

// Inputs implements Node.
func (*WorkScan) Inputs() []*Node { return nil }

// Inputs implements Node.
func (n *Filter) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Project) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Sort) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Limit) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements Node.
func (n *Expand) Inputs() []*Node { return []*Node{&n.Input} }
