package expr

import (
	"regexp"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// maxValueBytes bounds the values that a function may be asked to make.
const maxValueBytes = 64 << 20

type value = types.Value

// A rowFunc computes one row. Its result may share bytes with its arguments.
type rowFunc func(c *call, a []value) (value, error)

// A call is one worker's use of a rowFunc.
type call struct {
	*Expr
	env *Env
	out *vector.Vector

	scratch  []byte
	values   []value
	regexps  map[regexpKey]*regexp.Regexp
	template *dateTemplate
}

// byRow runs a rowFunc on each row of a batch.
func byRow(e *Expr, env *Env, row rowFunc, takesNulls bool) batchFunc {
	var c *call
	var a []value
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		if c == nil {
			c, a = &call{Expr: e, env: env}, make([]value, len(args))
		}
		c.out = out
		out.Reset(e.Type, n)
		for i := range n {
			result, skip := types.Null, false
			for j, arg := range args {
				a[j] = arg.Value(i)
				skip = skip || a[j].Null
			}
			if takesNulls || !skip {
				var err error
				if result, err = row(c, a); err != nil {
					return err
				}
			}
			out.Set(i, result)
		}
		return nil
	}
}

func (c *call) argType(i int) types.Type { return c.Args[i].Type }

// zoneOf returns the zone whose calendar argument i follows, if it has one.
func (c *call) zoneOf(i int) *time.Location {
	if c.argType(i).ID == types.Timestamptz {
		return c.env.Zone
	}
	return nil
}

// zoneGivenAt returns the zone that argument i names, or else that of the first.
func (c *call) zoneGivenAt(i int, a []value) (*time.Location, error) {
	if i < len(a) {
		return types.LoadZone(a[i].Str)
	}
	return c.zoneOf(0), nil
}

// buffer returns empty space in which to build a result for keep.
func (c *call) buffer() []byte { return c.scratch[:0] }

// keep returns b as the result, and takes back its space.
func (c *call) keep(b []byte) (value, error) {
	if c.scratch = b; len(b) > maxValueBytes {
		return tooLarge()
	}
	return value{Str: c.out.Keep(b)}, nil
}

// appendText prints argument i as its type's output function does.
func (c *call) appendText(dst []byte, i int, a []value) []byte {
	return types.AppendText(dst, c.argType(i), a[i], c.env.Zone)
}

// elements returns those of argument i, valid until it is next called.
func (c *call) elements(i int, a []value) []value {
	if a[i].Null {
		return nil
	}
	c.values = types.Elements(c.values[:0], c.argType(i).Element(), a[i])
	return c.values
}

// array returns the elements as the result.
func (c *call) array(elements []value) (value, error) {
	out := c.buffer()
	for _, element := range elements {
		out = types.AppendElement(out, c.Type.Element(), element)
	}
	return c.keep(out)
}

func integer[N int | int32 | int64](n N) (value, error) { return value{Int: int64(n)}, nil }

func float(f float64) (value, error) { return value{Float: f}, nil }

func text(s string) (value, error) { return value{Str: s}, nil }

func boolean(b bool) (value, error) { return types.BoolValue(b), nil }

func checked(n int64, err error) (value, error) { return value{Int: n}, err }

func checkedText(s string, err error) (value, error) { return value{Str: s}, err }

func fail(code sqlerr.Code, format string, args ...any) (value, error) {
	return types.Null, sqlerr.New(code, format, args...)
}

func tooLarge() (value, error) {
	return fail(sqlerr.ProgramLimitExceeded, "the result is larger than the %d MiB that one value may hold", maxValueBytes>>20)
}

func divisionByZero() (value, error) { return fail(sqlerr.DivisionByZero, "division by zero") }

func firstArg(args []*Expr, _ *Env) (*Expr, error) { return args[0], nil }

func typeOfFirst(args []*Expr) types.Type { return args[0].Type }
