package druid

import (
	"context"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/druid/encode"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/joda"
)

// BareSQL returns the request that a body of SQL alone stands for.
func BareSQL(sql string) spec.Value { return spec.Object(map[string]string{"query": sql}) }

// SQL reads a SQL request, which is to run in a session.
func SQL(s *engine.Session, request spec.Value) (*Query, error) {
	script, settings := request.Get("query").Need().Text(), request.Ensure("context")
	if err := request.Err(); err != nil {
		return nil, err
	}
	st, err := readScript(script, settings, s.Limits().Limits)
	if err != nil {
		return nil, err
	}
	zone, err := joda.Zone(settings.Get("sqlTimeZone").Or("UTC").Text())
	if err != nil {
		return nil, err
	}
	s.SetZone(zone)
	q, result := newQuery(settings, "sqlQueryId"), resultOf(request)
	result.Style = encode.Style{Zone: zone, StringifyArrays: settings.Get("sqlStringifyArrays").Or("true").Bool()}
	q.ContentType, q.HasHeader = result.Format.ContentType, result.Headers.Names

	run := engine.Tree{Root: st.Tree, Text: st.SQL, Druid: isQuery(st.Tree)}
	for _, parameter := range request.Get("parameters").List() {
		run.Arguments = append(run.Arguments, argument(parameter, zone))
	}
	if len(run.Arguments) < st.Parameters {
		request.Fail("has %d parameters, and its query needs %d", len(run.Arguments), st.Parameters)
	}
	shape(st.Tree.GetSelectStmt(), settings)
	paged := page{result, pageOf(request, run), q}
	q.Run = func(ctx context.Context, out io.Writer) error {
		result.Out = out
		return st.placed(s.RunTree(ctx, run, paged))
	}
	return q, request.Err()
}

// shape applies the options that choose among a query's rows.
func shape(query *ast.SelectStmt, settings spec.Value) {
	settings.Refuse("sqlCurrentTimestamp")
	if limit := settings.Get("sqlOuterLimit"); limit.Exists() && query != nil {
		most := tree.Int(limit.Count())
		if query.LimitCount != nil {
			most = tree.Call("least", query.LimitCount, most)
		}
		query.LimitCount = most
	}
}

// isQuery reports whether Druid has such a statement. Others keep PostgreSQL's rules.
func isQuery(root *ast.Node) bool {
	return root.GetSelectStmt() != nil || root.GetExplainStmt().GetQuery().GetSelectStmt() != nil
}

func resultOf(request spec.Value) *encode.Result {
	name := request.Get("resultFormat").Or("object")
	format, known := encode.Formats[strings.ToLower(name.Text())]
	if !known {
		name.Fail("must be object, array, objectLines, arrayLines or csv")
	}
	h := encode.Headers{Names: request.Get("header").Bool(), Types: request.Get("typesHeader").Bool(), SQLTypes: request.Get("sqlTypesHeader").Bool()}
	if (h.Types || h.SQLTypes) && !h.Names {
		request.Fail("cannot have typesHeader or sqlTypesHeader without header")
	}
	return &encode.Result{Format: format, Headers: h}
}

// A statement is the last piece of a request's text.
type statement struct {
	*parse.DruidStatement
	parse.Piece
	script string
}

// readScript returns a script's one statement, and puts each SET before it in settings.
func readScript(script string, settings spec.Value, limits parse.Limits) (st statement, err error) {
	if err := limits.CheckSize(len(script)); err != nil {
		return st, err
	}
	pieces := parse.Split(script)
	for i, piece := range pieces {
		st = statement{Piece: piece, script: script}
		if st.DruidStatement, err = parse.Druid(piece.SQL, limits); err != nil {
			return st, st.placed(err)
		}
		set := st.Tree.GetVariableSetStmt()
		switch isLast := i == len(pieces)-1; {
		case st.Tree.GetTransactionStmt() != nil:
			return st, sqlerr.Unsupported("a transaction over HTTP")
		case isLast && set == nil && st.Tree != nil:
			return st, nil
		case len(set.GetArgs()) != 1 && !isLast:
			return st, sqlerr.New(sqlerr.SyntaxError, "only SET key = literal may come before a request's one statement")
		case !isLast:
			settings.Set(set.Name, parse.ConstantText(set.Args[0].GetAConst()))
		}
	}
	return st, sqlerr.New(sqlerr.SyntaxError, "the request has no query")
}

// placed marks an error as one in SQL, and gives its place as a line and a column.
func (st statement) placed(err error) error {
	if err == nil {
		return nil
	}
	failure := &sqlError{error: err}
	if offset := st.DruidStatement.Offset(sqlerr.From(err)); offset >= 0 {
		before := st.script[:min(st.Piece.Offset+offset, len(st.script))]
		failure.line = strings.Count(before, "\n") + 1
		failure.column = utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	}
	return failure
}

var parameterTypes = map[string]types.ID{
	"TINYINT": types.Int8, "SMALLINT": types.Int8, "INTEGER": types.Int8, "BIGINT": types.Int8,
	"FLOAT": types.Float8, "REAL": types.Float8, "DOUBLE": types.Float8, "DECIMAL": types.Float8, "NUMERIC": types.Float8,
	"BOOLEAN": types.Bool, "TIMESTAMP": types.Timestamptz, "DATE": types.Timestamptz,
	"CHAR": types.Unknown, "VARCHAR": types.Unknown, // text is read as a literal would be
}

func argument(parameter spec.Value, zone *time.Location) engine.Argument {
	name, given := parameter.Get("type"), parameter.Get("value")
	id, known := parameterTypes[strings.ToUpper(name.Text())]
	a := engine.Argument{Type: types.Of(id), Value: types.Null}
	switch {
	case !parameter.Exists():
	case !known:
		name.Unsupported()
	case !given.Exists():
	case id == types.Unknown:
		a.Value = types.Value{Str: given.Text()}
	case id == types.Timestamptz && given.IsNumber():
		millis, err := strconv.ParseInt(given.Text(), 10, 53)
		if a.Value = (types.Value{Int: millis * joda.Milli}); err != nil {
			given.Fail("must be a whole number of milliseconds")
		}
	case id == types.Timestamptz:
		instant, ok := joda.ParseISO(given.Text(), zone)
		if a.Value = (types.Value{Int: instant}); !ok {
			given.Fail("%q is not a time", given.Text())
		}
	default:
		var err error
		a.Value, err = types.Parse(a.Type, given.Text(), zone)
		given.Check(err)
	}
	return a
}
