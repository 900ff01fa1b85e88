package bind

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// PlanColumn names the one column of EXPLAIN.
const PlanColumn = "QUERY PLAN"

// Explain shows the plan of a *Query or a *Change.
type Explain struct {
	Statement     Statement
	Analyze, JSON bool
	Advice        Advice
}

// Advice says how far EXPLAIN ANALYZE looks into the keys of joins.
type Advice uint8

// The amounts of advice.
const (
	QuickAdvice Advice = iota // what can be found in a short time
	FullAdvice
	NoAdvice
)

func (*Explain) isStatement() {}

func (e *Explain) fields() []format.Field {
	if e.JSON {
		return []format.Field{{Name: PlanColumn, Type: types.Of(types.JSON)}}
	}
	return []format.Field{{Name: PlanColumn, Type: textType}}
}

func (b *binder) explain(n *ast.ExplainStmt) (Statement, error) {
	explain, err := explainOptions(n)
	if err == nil {
		explain.Statement, err = b.statement(n.Query)
	}
	return explain, err
}

func explainOptions(n *ast.ExplainStmt) (*Explain, error) {
	e := &Explain{}
	for _, option := range options(n.Options) {
		if err := e.set(option); err != nil {
			return e, sqlerr.From(err).At(option.Position - 1)
		}
	}
	if e.Advice == FullAdvice && !e.Analyze {
		return e, sqlerr.New(sqlerr.InvalidParameterValue, "EXPLAIN option ADVICE requires ANALYZE")
	}
	return e, nil
}

func (e *Explain) set(option format.Option) (err error) {
	switch value := strings.ToLower(strings.Join(option.Values, ",")); option.Name {
	case "analyze":
		e.Analyze, err = option.Bool()
	case "advice":
		var wanted bool
		wanted, err = option.Bool()
		if e.Advice = NoAdvice; wanted {
			e.Advice = FullAdvice
		}
	case "format":
		if e.JSON = value == "json"; !e.JSON && value != "text" {
			return sqlerr.Unsupported("EXPLAIN format %s", strings.ToUpper(value))
		}
	default:
		return sqlerr.Unsupported("EXPLAIN option %s", strings.ToUpper(option.Name))
	}
	return err
}
