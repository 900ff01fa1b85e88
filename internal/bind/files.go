package bind

import (
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/postgres"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// fileFormats holds the format that each file function reads.
var fileFormats = map[string]string{"read_csv": "csv", "read_json": "json", "read_parquet": "parquet", "read_postgres": "postgres"}

func looksLikePath(name string) bool { return strings.ContainsAny(name, "./") }

// fileStem returns the name by which a query may call a file: data/orders.csv.gz is orders.
// Plans and errors show it, so it has nothing of a URL's password or query.
func fileStem(name string) string {
	if u, err := url.Parse(name); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		name = u.Host + u.Path
	}
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return stem
}

func holdsPassword(location string) bool {
	u, err := url.Parse(location)
	return err == nil && u.User != nil // a name alone may be a token
}

func (b *binder) readFiles(request format.Request, alias string) (*result, error) {
	if b.definesView && len(b.views) == 0 && request.Postgres == "" && slices.ContainsFunc(request.Paths, holdsPassword) {
		return nil, sqlerr.Unsupported("a password in a view").WithHint("Others can read a view's query. Copy the file into a table instead.")
	}
	files, err := b.OpenFiles(request)
	if err != nil {
		return nil, err
	}
	var columns []column
	for _, field := range files.Fields() {
		columns = append(columns, column{name: field.Name, value: null(field.Type), fromFile: true, declared: !field.Type.Loose})
	}
	return b.scanAll(&plan.Scan{Files: files, Alias: alias, Stats: files.Stats()}, columns), b.checkWidth(len(columns))
}

// fileFunction binds read_csv or one of its kin.
func (b *binder) fileFunction(s *scope, name string, call *ast.FuncCall, alias string) (*result, error) {
	if name == "read_postgres" {
		return b.readPostgres(s, call, alias)
	}
	request := format.Request{Format: fileFormats[name]}
	for i, node := range call.Args {
		var err error
		switch named := node.GetNamedArgExpr(); {
		case named != nil:
			option := format.Option{Name: strings.ToLower(named.Name), Position: int(named.Location) + 1}
			option.Values, err = b.constantTexts(s, named.Arg, name)
			request.Options = append(request.Options, option)
		case i == 0:
			request.Paths, err = b.constantTexts(s, node, name)
		default:
			err = sqlerr.New(sqlerr.SyntaxError, "the options of %s must be named", name).
				WithHint("Write name => value. For several files, give ARRAY['a', 'b'].").At(location(node))
		}
		if err != nil {
			return nil, err
		}
	}
	if len(request.Paths) == 0 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%s needs the path of a file", name)
	}
	return b.readFiles(request, alias)
}

func (b *binder) readPostgres(s *scope, call *ast.FuncCall, alias string) (*result, error) {
	misused := sqlerr.New(sqlerr.UndefinedFunction, "read_postgres takes a connection string and the name of a table").
		WithHint("Write read_postgres('host=db dbname=shop', 'public.users').")
	var given []string
	for _, node := range call.Args {
		if node.GetNamedArgExpr() != nil {
			return nil, misused
		}
		values, err := b.constantTexts(s, node, "read_postgres")
		if err != nil {
			return nil, err
		}
		given = append(given, values...)
	}
	if len(call.Args) != 2 || len(given) != 2 || given[0] == "" {
		return nil, misused
	}
	if b.definesView && postgres.HoldsPassword(given[0]) {
		return nil, sqlerr.Unsupported("a password in a view").WithHint("Others can read a view's query. Name a file with passfile=… instead.")
	}
	return b.readFiles(format.Request{Postgres: given[0], Paths: given[1:]}, alias)
}

// constantTexts computes an argument of a file function: one value, or an array.
func (b *binder) constantTexts(s *scope, node *ast.Node, function string) ([]string, error) {
	e, err := b.typed(s, node)
	if err != nil {
		return nil, err
	}
	if !isConstant(e) {
		return nil, sqlerr.Unsupported("an argument of %s that is not constant", function).At(offset(e))
	}
	value, err := b.evaluate(e)
	if err != nil {
		return nil, err
	}
	t, list := e.Type, []types.Value{value}
	if t.ID == types.Array && !value.Null {
		t = t.Element()
		list = types.Elements(nil, t, value)
	}
	return each(list, func(v types.Value) (string, error) {
		switch {
		case v.Null && b.describing():
			return "", sqlerr.Unsupported("a parameter as an argument of %s", function).
				WithDetail("The file's columns must be known before the parameters' values are.").At(offset(e))
		case v.Null:
			return "", sqlerr.New(sqlerr.NullValueNotAllowed, "an argument of %s must not be null", function).At(offset(e))
		case t == expr.Boolean:
			return strconv.FormatBool(v.Int != 0), nil
		}
		return string(types.AppendText(nil, t, v, b.Env.Zone)), nil
	})
}
