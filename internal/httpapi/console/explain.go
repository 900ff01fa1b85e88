package console

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// An ExplainRequest asks for the plan of one statement of a script.
type ExplainRequest struct {
	SQL string `json:"sql"`
	// Cursor is a place in or after the statement, in UTF-16 units.
	Cursor int `json:"cursor"`
	// Measure is "none", "queries" or "all". To measure a statement is to run it.
	Measure string `json:"measure"`
}

// An Explanation is the reply to an ExplainRequest.
type Explanation struct {
	From int `json:"from"`
	To   int `json:"to"`
	// Plan is what EXPLAIN (FORMAT JSON) gave.
	Plan     json.RawMessage `json:"plan,omitempty"`
	Writes   bool            `json:"writes"`
	Measured bool            `json:"measured"`
	Failure  *Failure        `json:"failure,omitempty"`
	State    State           `json:"state"`
}

// Explain changes no table: a write that it is asked to measure is rolled back.
func (t *Tab) Explain(ctx context.Context, request ExplainRequest) (e Explanation, err error) {
	script := request.SQL
	piece, found := pieceAt(script, request.Cursor)
	if !found {
		return e, sqlerr.New(sqlerr.SyntaxError, "there is no statement to explain")
	}
	e.From = unitsIn(script[:piece.Offset])
	e.To = e.From + unitsIn(strings.TrimSpace(piece.SQL))
	err = t.use(ctx, func(ctx context.Context) error {
		if err := t.explain(ctx, piece.SQL, request.Measure, &e); err != nil {
			e.Plan, e.Failure = nil, t.failureIn(script, piece.Offset, err)
		}
		e.State = t.state()
		return nil
	})
	return e, err
}

// pieceAt returns the last statement that starts at or before a place, or else the first.
func pieceAt(script string, place int) (found parse.Piece, exists bool) {
	units := 0
	for _, piece := range parse.Split(script) {
		if units += unitsIn(script[found.Offset:piece.Offset]); exists && units > place {
			break
		}
		found, exists = piece, true
	}
	return found, exists
}

func (t *Tab) explain(ctx context.Context, sql, measure string, e *Explanation) error {
	tree, err := parse.Statement(sql, t.session.Limits().Limits)
	if err != nil {
		return err
	}
	if written := tree.GetExplainStmt(); written != nil {
		tree = written.Query
	}
	switch tree.GetNode().(type) {
	case *ast.Node_SelectStmt:
	case *ast.Node_InsertStmt, *ast.Node_UpdateStmt, *ast.Node_DeleteStmt, *ast.Node_MergeStmt, *ast.Node_CreateTableAsStmt, *ast.Node_ExecuteStmt:
		e.Writes = true
	default:
		return sqlerr.New(sqlerr.WrongObjectType, "this statement has no plan").
			WithHint("Put the cursor in a SELECT, INSERT, UPDATE, DELETE, MERGE or CREATE TABLE … AS.")
	}
	e.Measured = measure == "all" || measure == "queries" && !e.Writes
	// A tree leaves the places of errors as they are in the user's text.
	statement := &ast.ExplainStmt{Query: tree, Options: []*ast.Node{explainOption("format", "json")}}
	if e.Measured {
		statement.Options = append(statement.Options, explainOption("analyze", "true"))
	}
	run := func() error {
		root := &ast.Node{Node: &ast.Node_ExplainStmt{ExplainStmt: statement}}
		return t.session.RunTree(ctx, engine.Tree{Root: root, Text: "EXPLAIN " + sql}, planReceiver{plan: &e.Plan})
	}
	if e.Measured && e.Writes || t.session.Status() == engine.InBlock { // which a failure would otherwise spoil
		return t.undoing(ctx, run)
	}
	return run()
}

func explainOption(name, value string) *ast.Node {
	text := &ast.Node{Node: &ast.Node_String_{String_: &ast.String{Sval: value}}}
	return &ast.Node{Node: &ast.Node_DefElem{DefElem: &ast.DefElem{Defname: name, Arg: text, Location: -1}}}
}

// undoing rolls back whatever some work does.
func (t *Tab) undoing(ctx context.Context, work func() error) error {
	begin, undo := "BEGIN", "ROLLBACK"
	if t.session.Status() != engine.Idle {
		begin, undo = "SAVEPOINT console", "ROLLBACK TO console; RELEASE console"
	}
	ctx = context.WithoutCancel(ctx)
	if err := t.session.Run(ctx, begin, engine.Discard{}); err != nil {
		return err
	}
	err := work()
	_, undoErr := t.session.RunScript(ctx, undo, engine.Discard{})
	return cmp.Or(undoErr, err)
}

type planReceiver struct {
	engine.Discard
	plan *json.RawMessage
}

func (r planReceiver) Batch(b *vector.Batch) error {
	*r.plan = json.RawMessage(b.Columns[0].Value(0).Str)
	return nil
}
