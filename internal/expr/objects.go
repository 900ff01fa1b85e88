package expr

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// Objects is what the functions on PostgreSQL's catalog ask of a statement's
// snapshot. It is safe for concurrent use. What does not exist gives "" or 0.
type Objects interface {
	// NameOf and OIDOf know relations, schemas and types' input functions, by names as SQL writes them.
	NameOf(kind types.Reg, oid int64) string
	OIDOf(kind types.Reg, name string) int64
	// Visible reports whether a relation's name needs no schema.
	Visible(oid int64) bool
	// Definition returns the SQL of a view, an index or a constraint; or, if column
	// is not 0, the name of that column of an index.
	Definition(oid int64, column int) string
	// Comment returns that of a relation; or, if column is not 0, of that column.
	Comment(oid int64, column int) string
	// Size knows relations, indexes and DatabaseOID.
	Size(oid int64) (_ Size, exists bool)
	UserName(oid int64) string
	Superuser(name string) (is, exists bool)
	// SearchPath returns those of its schemas that exist.
	SearchPath() []string
	Setting(name string) (string, error)
	Keywords() []string
	// ProcessID is 0 unless the session is a connection by PostgreSQL's protocol.
	ProcessID() int64
}

// The one database, its number, its owner's and its encoding's.
const (
	DatabaseName = "tenon"
	DatabaseOID  = 1
	OwnerOID     = 10
	UTF8Number   = 6
)

func textOrNull(s string) (value, error) { return value{Str: s, Null: s == ""}, nil }

func (r *registry) addObjects() {
	r.define("oid of(text) int8", func(c *call, a []value) (value, error) { return findOID(c.argType(0).Reg, a[0].Str, c.env) })
	r.define("name of(int8) text", func(c *call, a []value) (value, error) {
		return value{Str: objectName(c.Type.Reg, a[0].Int, c.env)}, nil
	})
	for kind := types.RegClass; kind <= types.RegNamespace; kind++ {
		r.define("to_"+kind.String()+"(text) text", func(c *call, a []value) (value, error) {
			oid, err := findOID(kind, a[0].Str, c.env)
			return value{Str: objectName(kind, oid.Int, c.env), Null: err != nil}, nil
		}).typed(func([]*Expr) types.Type { return kind.Type() })
	}
	r.define("pg_table_is_visible(int8) bool", func(c *call, a []value) (value, error) { return types.BoolValue(c.env.Objects.Visible(a[0].Int)), nil })
	r.define("pg_type_is_visible(int8) bool", func(_ *call, a []value) (value, error) {
		_, known := typeByOID(a[0].Int)
		return value{Int: 1, Null: !known}, nil
	})
	r.define("format_type(int8,int4) text", formatType).onNulls()
	definition := func(c *call, a []value) (value, error) { return textOrNull(c.env.Objects.Definition(a[0].Int, 0)) }
	for _, name := range []string{"pg_get_indexdef", "pg_get_viewdef", "pg_get_constraintdef"} {
		r.define(name+"(int8) text", definition)
	}
	r.define("pg_get_viewdef|pg_get_constraintdef(int8,bool) text", definition)
	r.define("pg_get_indexdef(int8,int4,bool) text", func(c *call, a []value) (value, error) {
		return textOrNull(c.env.Objects.Definition(a[0].Int, int(a[1].Int)))
	})
	r.define("pg_get_expr(text,int8,bool...) text", func(_ *call, a []value) (value, error) { return a[0], nil }) // expressions are kept as SQL
	r.define("pg_encoding_to_char(int4) text", func(_ *call, a []value) (value, error) {
		if a[0].Int != UTF8Number {
			return types.Null, sqlerr.Unsupported("encoding %d", a[0].Int)
		}
		return value{Str: "UTF8"}, nil
	})
	r.defineSet("pg_get_keywords() text", listed(func(c *call, _ []value) (words []value, _ error) {
		for _, word := range c.env.Objects.Keywords() {
			words = append(words, value{Str: word})
		}
		return words, nil
	}), Column{Name: "word", Type: textType})
	r.define("obj_description(int8,text...) text", func(c *call, a []value) (value, error) {
		if len(a) > 1 && a[1].Str != "pg_class" {
			return types.Null, nil
		}
		return textOrNull(c.env.Objects.Comment(a[0].Int, 0))
	})
	r.define("col_description(int8,int4) text", func(c *call, a []value) (value, error) {
		return textOrNull(c.env.Objects.Comment(a[0].Int, int(a[1].Int)))
	})
	r.addSizes()
	r.addSubscripted()
	r.addSessionFacts()
	r.addAbsentObjects()
}

func (r *registry) addSessionFacts() {
	r.define("current_setting(text,bool...) text", func(c *call, a []value) (value, error) {
		setting, err := c.env.Objects.Setting(a[0].Str)
		if err != nil && len(a) > 1 && a[1].Int != 0 {
			return types.Null, nil
		}
		return value{Str: setting}, err
	})
	r.macro("current_user|session_user|current_role|user() text", func(_ []*Expr, env *Env) (*Expr, error) { return textConst(env.User), nil })
	r.define("pg_get_userbyid(int8) text", func(c *call, a []value) (value, error) {
		return value{Str: cmp.Or(c.env.Objects.UserName(a[0].Int), "unknown (OID="+strconv.FormatInt(a[0].Int, 10)+")")}, nil
	})
	r.define("pg_has_role(text,text) bool", func(c *call, a []value) (value, error) { return hasRole(c.env, c.env.User, a[0].Str, a[1].Str) })
	r.define("pg_has_role(text,text,text) bool", func(c *call, a []value) (value, error) { return hasRole(c.env, a[0].Str, a[1].Str, a[2].Str) })
	r.macro("current_database|current_catalog() text", func([]*Expr, *Env) (*Expr, error) { return textConst(DatabaseName), nil })
	r.define("current_schemas(bool) text[]", func(c *call, a []value) (value, error) {
		path := c.env.Objects.SearchPath()
		if a[0].Int != 0 && !slices.Contains(path, "pg_catalog") {
			path = append([]string{"pg_catalog"}, path...)
		}
		names := make([]value, len(path))
		for i := range path {
			names[i].Str = path[i]
		}
		return types.MakeArray(textType, names), nil
	})
	r.macro("current_schema() text", func(_ []*Expr, env *Env) (*Expr, error) {
		if path := env.Objects.SearchPath(); len(path) > 0 {
			return textConst(path[0]), nil
		}
		return Const(textType, types.Null), nil
	})
	r.macro("pg_backend_pid() int4", func(_ []*Expr, env *Env) (*Expr, error) {
		pid := env.Objects.ProcessID()
		return Const(types.Of(types.Int4), value{Int: pid, Null: pid == 0}), nil
	})
}

// hasRole goes by the rule that no role has members. That holds for PostgreSQL's own, which start with pg_.
func hasRole(env *Env, user, role, privilege string) (value, error) {
	for _, name := range []string{user, role} {
		if _, exists := env.Objects.Superuser(name); !exists && !strings.HasPrefix(name, "pg_") {
			return types.Null, sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, name)
		}
	}
	if !slices.Contains([]string{"MEMBER", "USAGE", "SET"}, strings.ToUpper(strings.TrimSpace(privilege))) {
		return types.Null, sqlerr.Unsupported(`asking for the privilege "%s" on a role`, privilege)
	}
	super, _ := env.Objects.Superuser(user)
	return types.BoolValue(super || user == role), nil
}

// addAbsentObjects adds what clients ask about kinds of object that Tenon has none
// of. Each answers as PostgreSQL does for an object that has none.
func (r *registry) addAbsentObjects() {
	none := func(*call, []value) (value, error) { return types.Null, nil }
	r.define("shobj_description(int8,text) text", none)
	r.define("pg_is_other_temp_schema(int8) bool", func(*call, []value) (value, error) { return types.BoolValue(false), nil }) // a session is shown only its own
	r.define("pg_get_triggerdef|pg_get_ruledef|pg_get_statisticsobjdef_columns(int8,bool...) text", none)
	r.define("pg_get_serial_sequence(text,text) text", none)
	r.define("pg_get_function_result|pg_get_function_arguments(int8) text", none)
	r.define("pg_collation_is_visible|pg_function_is_visible(int8) bool", none)
	r.define("pg_relation_is_publishable(any) bool", func(*call, []value) (value, error) { return types.BoolValue(false), nil })
	r.defineSet("pg_partition_ancestors(any) text", listed(func(*call, []value) ([]value, error) { return nil, nil })).
		typed(func([]*Expr) types.Type { return types.RegClass.Type() })
}

func typeByOID(oid int64) (types.Type, bool) {
	t, known := types.ByOID(uint32(oid))
	return t, known && oid > 0 && oid == int64(uint32(oid))
}

func formatType(_ *call, a []value) (value, error) {
	t, known := typeByOID(a[0].Int)
	switch {
	case a[0].Null:
		return types.Null, nil
	case !known:
		return value{Str: "???"}, nil
	case !a[1].Null:
		t = t.WithModifier(int32(a[1].Int))
	}
	return value{Str: t.String()}, nil
}

// objectName gives the number itself for an object that does not exist.
func objectName(kind types.Reg, oid int64, env *Env) (name string) {
	if kind != types.RegType {
		name = env.Objects.NameOf(kind, oid)
	} else if t, known := typeByOID(oid); known {
		name = t.Name()
	}
	switch {
	case oid == 0:
		return "-"
	case name == "":
		return strconv.FormatInt(oid, 10)
	}
	return name
}

func findOID(kind types.Reg, name string, env *Env) (value, error) {
	if oid, err := strconv.ParseUint(name, 10, 32); err == nil || name == "-" {
		return value{Int: int64(oid)}, nil
	}
	if kind == types.RegType {
		element, isArray := strings.CutSuffix(strings.TrimPrefix(strings.ToLower(name), "pg_catalog."), "[]")
		t, err := types.ByName(element, nil)
		if isArray {
			t = types.ArrayOf(t)
		}
		return value{Int: int64(t.OID())}, err
	}
	switch oid := env.Objects.OIDOf(kind, name); {
	case oid != 0:
		return value{Int: oid}, nil
	case kind == types.RegProc:
		return types.Null, sqlerr.Unsupported("regproc of %s, which is no type's input function,", name)
	case kind == types.RegNamespace:
		return types.Null, sqlerr.New(sqlerr.InvalidSchemaName, `schema "%s" does not exist`, name)
	}
	return types.Null, sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, name)
}

// asOID returns a regclass or one of its kin as its number, and anything else as it is.
func asOID(e *Expr) *Expr {
	switch {
	case !e.Type.IsReg():
		return e
	case e.Op == OpCall && e.Func == "name of":
		return e.Args[0]
	}
	return internal("oid of").node(int8Type, e)
}

// toReg casts a number or a name to regclass or one of its kin.
func toReg(e *Expr, to types.Type, env *Env) (*Expr, error) {
	if !e.Type.IsReg() && (e.Type.IsText() || e.Type.ID == types.Unknown) {
		e = cast(e, to, castChecked, env) // not yet in its usual spelling
	}
	oid, err := Coerce(asOID(e), int8Type, Implicit, env)
	if err != nil {
		return nil, sqlerr.New(sqlerr.CannotCoerce, "cannot cast type %s to %s", e.Type.Name(), to.Name())
	}
	named := internal("name of").node(to, oid)
	if e.isValue() {
		v, err := Eval(named, env)
		return Const(to, v), err
	}
	return named, nil
}

// chooseByOID is choose, with any regclass as its number if it fits no overload as a name.
func chooseByOID(name string, args []*Expr) (*function, []*Expr, error) {
	f, err := choose(name, args)
	if err == nil || !slices.ContainsFunc(args, func(e *Expr) bool { return e.Type.IsReg() }) {
		return f, args, err
	}
	args = (&Expr{Args: args}).MapArgs(asOID).Args
	f, err = choose(name, args)
	return f, args, err
}

// ReadsCatalog reports whether any part of e may depend on the catalog or the session.
func (e *Expr) ReadsCatalog() bool {
	return e.Contains(func(e *Expr) bool {
		return e.Type.Reg != 0 || e.Op == OpCall && asksCatalog(e.Func)
	})
}

func asksCatalog(function string) bool {
	return strings.HasPrefix(function, "pg_") || slices.Contains([]string{"current_setting", "current_schemas", "obj_description", "col_description", "has_database_privilege"}, function)
}
