package native

import (
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A column is a named value. A time is a number of milliseconds.
type column struct {
	name  string
	value tree.Node
	kind  tree.Kind
	size  int // how many references to columns the value holds
	// meant, if it is set, is the kind as which expressions read a value that is text.
	meant tree.Kind
	list  tree.Node // see DefineList
}

// A Scope holds the columns that filters, expressions and aggregators may name.
type Scope struct {
	columns []column
	// size counts the references of a whole request. Columns that are defined by
	// others are written out at each use, so a short request could make it vast.
	size *int
	// awaited defines each virtual column that nothing has needed yet.
	awaited map[string]func()
	refusal error

	// Named, unless it is nil, gets each name that is asked for, and whether an expression did.
	Named map[string]bool
	// Missing, unless it is nil, is what an expression reads for a column that is absent.
	Missing tree.Node
}

const maxSize = 1_000_000

// NewScope returns a scope with no columns.
func NewScope() *Scope { return &Scope{size: new(int)} }

// Err reports whether what has been built cannot be run.
func (s *Scope) Err() error {
	if *s.size <= maxSize {
		return s.refusal
	}
	return sqlerr.New(sqlerr.StatementTooComplex, "the request's expressions refer to columns more than %d times, once written out", maxSize)
}

func (s *Scope) index(name string) int {
	return slices.IndexFunc(s.columns, func(c column) bool { return c.name == name })
}

// Has reports whether there is a column of a name.
func (s *Scope) Has(name string) bool { return s.index(name) >= 0 }

func (s *Scope) holdsNumbers(name string) bool {
	i := s.index(name)
	return i >= 0 && s.columns[i].kind != "" && s.columns[i].kind != tree.String
}

// Column returns the value of a column. As in Druid, one that is absent is NULL.
func (s *Scope) Column(name string) tree.Node {
	if define := s.awaited[name]; define != nil {
		define()
	}
	if _, noted := s.Named[name]; !noted && s.Named != nil {
		s.Named[name] = false
	}
	i := s.index(name)
	switch {
	case i < 0 && name == catalog.TimeColumn:
		return tree.Int(0)
	case i < 0:
		return tree.Cast(tree.Null(), tree.String)
	}
	*s.size = min(*s.size+1+s.columns[i].size, maxSize+1)
	return s.columns[i].value
}

// Define adds the column that build gives, in place of any namesake.
func (s *Scope) Define(name string, build func() tree.Node) {
	before := *s.size
	c := column{name: name, value: build()}
	if c.size = *s.size - before; s.Has(name) {
		s.columns[s.index(name)] = c
	} else {
		s.columns = append(s.columns, c)
	}
}

// DefineField adds a field of a task's input, which is held as text and may stand for a number.
func (s *Scope) DefineField(name string, text tree.Node, meant tree.Kind) {
	s.Define(name, func() tree.Node { return text })
	s.columns[s.index(name)].meant = meant
}

// operand is Column for an expression, whose operators go by their operands' kinds.
func (s *Scope) operand(name string) tree.Node {
	value := s.Column(name)
	if s.Named != nil {
		s.Named[name] = true
	}
	switch i := s.index(name); {
	case i >= 0 && s.columns[i].list != nil:
		s.refusal = sqlerr.Unsupported("the multi-value field %q in an expression", name)
	case i >= 0:
		return tree.Cast(value, s.columns[i].meant)
	case s.Missing != nil:
		return s.Missing
	}
	return value
}

// defineVirtual adds virtual columns, which may use each other in any order.
func (s *Scope) defineVirtual(list []spec.Value) {
	s.awaited = map[string]func(){}
	depth := 0
	for _, v := range list {
		name, begun := v.Get("name").Need().Text(), false
		if v.Type() != "expression" {
			v.Unsupported()
		} else if s.awaited[name] != nil {
			v.Fail("has more than one named %q", name)
		}
		s.awaited[name] = func() {
			switch {
			case depth > spec.MaxNesting:
				v.Fail("use each other more than %d deep", spec.MaxNesting)
			case !begun:
				begun, depth = true, depth+1
				s.Define(name, func() tree.Node { return tree.Cast(s.Expression(v.Get("expression")), KindOf(v.Get("outputType"))) })
				depth--
				delete(s.awaited, name)
			case !s.Has(name): // else it means the column that it hides
				v.Fail("define %q by itself", name)
			}
		}
	}
	for _, v := range list {
		if define := s.awaited[v.Get("name").Text()]; define != nil {
			define()
		}
	}
}

func (s *Scope) time() tree.Node { return tree.Time(s.Column(catalog.TimeColumn)) }

func (s *Scope) names() (names []string) {
	for _, c := range s.columns {
		names = append(names, c.name)
	}
	return names
}

func (s *Scope) values(names []string) (values []tree.Node) {
	for _, name := range names {
		values = append(values, s.Column(name))
	}
	return values
}

// KindOf reads the name of a type; the empty Kind if it is absent.
func KindOf(v spec.Value) tree.Kind {
	kind := tree.Kind(strings.ToUpper(v.Text()))
	if !slices.Contains([]tree.Kind{"", tree.Long, tree.Float, tree.Double, tree.String}, kind) {
		v.Unsupported()
		return ""
	}
	return kind
}

// number reads a number, which may be written as a string.
func number(v spec.Value) tree.Node {
	n, ok := tree.Number(v.Need().Text())
	if !ok {
		v.Fail("must be a number")
	}
	return n
}

// textOrNull returns an optional argument of a function.
func textOrNull(v spec.Value) tree.Node {
	if !v.Exists() {
		return tree.Null()
	}
	return tree.Text(v.Text())
}

func each[From, To any](list []From, f func(From) To) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}
