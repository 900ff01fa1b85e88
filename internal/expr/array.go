package expr

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func (r *registry) addArrays() {
	r.define("array_element(T[],int8) T", func(c *call, a []value) (value, error) {
		if elements, i := c.elements(0, a), c.position(a[1]); i >= 1 && i <= int64(len(elements)) {
			return elements[i-1], nil
		}
		return types.Null, nil
	}).safe()
	r.define("array_slice(T[],int8,int8) T[]", func(c *call, a []value) (value, error) {
		elements := c.elements(0, a)
		end := min(max(c.position(a[2]), 0), int64(len(elements)))
		return c.array(elements[min(max(c.position(a[1]), 1)-1, end):end])
	}).safe()
	r.define("cardinality(T[]) int4", func(c *call, a []value) (value, error) { return integer(len(c.elements(0, a))) }).safe()
	r.defineDimension("array_length(T[],int4) int4", func(_, n int) (value, error) { return integer(n) })
	r.defineDimension("array_upper(T[],int4) int4", func(lower, n int) (value, error) { return integer(lower + n - 1) })
	r.defineDimension("array_lower(T[],int4) int4", func(lower, _ int) (value, error) { return integer(lower) })
	r.defineDimension("array_ndims(T[]) int4", func(_, _ int) (value, error) { return integer(1) })
	r.defineDimension("array_dims(T[]) text", func(lower, n int) (value, error) { return text(fmt.Sprintf("[%d:%d]", lower, lower+n-1)) })
	for _, signature := range []string{
		"||(T[],T[])", "||(T[],T)", "||(T,T[])", "array_cat(T[],T[])", "array_append(T[],T)", "array_prepend(T,T[])",
	} {
		r.define(signature+" T[]", concatenateArrays).onNulls()
	}
	r.define("@>(T[],T[]) bool", func(c *call, a []value) (value, error) { return boolean(c.countShared(a) == len(c.elements(1, a))) }).safe()
	r.commuted("<@(T[],T[]) bool", "@>")
	r.define("&&(T[],T[]) bool", func(c *call, a []value) (value, error) { return boolean(c.countShared(a) > 0) }).safe()
	r.addArraySearches()
	r.define("array_reverse(T[]) T[]", func(c *call, a []value) (value, error) {
		elements := c.elements(0, a)
		slices.Reverse(elements)
		return c.array(elements)
	})
	for _, descending := range []string{"", ",bool"} {
		r.define("array_sort(T[]"+descending+") T[]", func(c *call, a []value) (value, error) {
			elements := c.elements(0, a)
			if slices.SortStableFunc(elements, c.compareElements); optional(a, 1).Int != 0 {
				slices.Reverse(elements)
			}
			return c.array(elements)
		})
	}
	r.define("trim_array(T[],int4) T[]", func(c *call, a []value) (value, error) {
		elements := c.elements(0, a)
		if a[1].Int < 0 || a[1].Int > int64(len(elements)) {
			return fail(sqlerr.ArraySubscriptError, "number of elements to trim must be between 0 and %d", len(elements))
		}
		return c.array(elements[:len(elements)-int(a[1].Int)])
	})
	r.define("array_fill(T,int4[]) T[]", fillArray).onNulls()
	for _, nullText := range []string{"", ",text"} {
		r.define("array_to_string(T[],text"+nullText+") text", arrayToString).onNulls()
		r.define("string_to_array(text,text"+nullText+") text[]", asArray(splitText)).onNulls()
		r.defineSet("string_to_table(text,text"+nullText+") text", listed(splitText)).onNulls()
	}
}

// position counts a subscript of the first argument from 1.
func (c *call) position(subscript value) int64 { return subscript.Int + 1 - c.argType(0).LowerBound() }

// defineDimension adds a function of an array's length. An empty array has no
// dimension, and no array has a second.
func (r *registry) defineDimension(signature string, f func(lower, n int) (value, error)) {
	r.define(signature, func(c *call, a []value) (value, error) {
		if n := len(c.elements(0, a)); n > 0 && (len(a) == 1 || a[1].Int == 1) {
			return f(int(c.argType(0).LowerBound()), n)
		}
		return types.Null, nil
	}).safe()
}

// asArray makes an array of what list returns, or NULL if the first argument is.
func asArray(list func(c *call, a []value) ([]value, error)) rowFunc {
	return func(c *call, a []value) (value, error) {
		elements, err := list(c, a)
		if err != nil || a[0].Null {
			return types.Null, err
		}
		return c.array(elements)
	}
}

// compareElements orders elements of the first argument, with NULL last.
func (c *call) compareElements(x, y value) int {
	if x.Null || y.Null {
		return int(types.BoolValue(x.Null).Int - types.BoolValue(y.Null).Int)
	}
	return types.Compare(c.argType(0).Element(), x, y)
}

func (c *call) sameAs(x value) func(value) bool {
	return func(y value) bool { return c.compareElements(x, y) == 0 }
}

func (r *registry) addArraySearches() {
	r.withDefaults("array_position(T[],T) int4", intConst(0))
	r.define("array_position(T[],T,int4) int4", func(c *call, a []value) (value, error) {
		if a[2].Null {
			return fail(sqlerr.NullValueNotAllowed, "initial position must not be null")
		}
		elements := c.elements(0, a)
		skipped := min(max(int(c.position(a[2]))-1, 0), len(elements))
		at := slices.IndexFunc(elements[skipped:], c.sameAs(a[1]))
		return value{Null: at < 0, Int: int64(skipped+at) + c.argType(0).LowerBound()}, nil
	}).onNulls()
	r.define("width_bucket(T,T[]) int4", func(c *call, a []value) (value, error) {
		bounds := c.elements(1, a)
		if countNulls(bounds) > 0 {
			return fail(sqlerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
		}
		return integer(sort.Search(len(bounds), func(i int) bool { return types.Compare(c.argType(0), bounds[i], a[0]) > 0 }))
	})
	r.define("array_positions(T[],T) int4[]", asArray(func(c *call, a []value) (positions []value, _ error) {
		for i, element := range c.elements(0, a) {
			if c.compareElements(element, a[1]) == 0 {
				positions = append(positions, value{Int: int64(i) + c.argType(0).LowerBound()})
			}
		}
		return positions, nil
	})).onNulls()
	r.define("array_remove(T[],T) T[]", asArray(func(c *call, a []value) ([]value, error) {
		return slices.DeleteFunc(c.elements(0, a), c.sameAs(a[1])), nil
	})).onNulls()
	r.define("array_replace(T[],T,T) T[]", asArray(func(c *call, a []value) ([]value, error) {
		elements := c.elements(0, a)
		for i, element := range elements {
			if c.compareElements(element, a[1]) == 0 {
				elements[i] = a[2]
			}
		}
		return elements, nil
	})).onNulls()
}

// countShared counts the elements of the second array that are in the first.
func (c *call) countShared(a []value) (n int) {
	first := types.Elements(nil, c.argType(0).Element(), a[0])
	for _, element := range c.elements(1, a) {
		if !element.Null && slices.ContainsFunc(first, c.sameAs(element)) {
			n++
		}
	}
	return n
}

func concatenateArrays(c *call, a []value) (value, error) {
	out, null := c.buffer(), true
	for i, v := range a {
		switch {
		case c.argType(i).ID != types.Array:
			out, null = types.AppendElement(out, c.argType(i), v), false
		case !v.Null:
			out, null = append(out, v.Str...), false
		}
	}
	if null {
		return types.Null, nil
	}
	return c.keep(out)
}

func arrayToString(c *call, a []value) (value, error) {
	if a[0].Null || a[1].Null {
		return types.Null, nil
	}
	out, separator, nullText := c.buffer(), "", optional(a, 2)
	for _, element := range c.elements(0, a) {
		switch {
		case len(out) > maxValueBytes:
			return tooLarge()
		case !element.Null:
			out, separator = types.AppendText(append(out, separator...), c.argType(0).Element(), element, c.env.Zone), a[1].Str
		case !nullText.Null:
			out, separator = append(append(out, separator...), nullText.Str...), a[1].Str
		}
	}
	return c.keep(out)
}

func splitText(_ *call, a []value) (elements []value, _ error) {
	if a[0].Null || a[0].Str == "" {
		return nil, nil
	}
	parts, nullText := split(a[0].Str, a[1].Str), optional(a, 2)
	if a[1].Null {
		parts = strings.Split(a[0].Str, "")
	}
	for _, part := range parts {
		elements = append(elements, value{Null: !nullText.Null && part == nullText.Str, Str: part})
	}
	return elements, nil
}

func fillArray(c *call, a []value) (value, error) {
	lengths := c.elements(1, a)
	switch {
	case a[1].Null || countNulls(lengths) > 0:
		return fail(sqlerr.NullValueNotAllowed, "dimension values cannot be null")
	case len(lengths) > 1:
		return types.Null, sqlerr.Unsupported("an array of more than one dimension")
	}
	element, n := types.AppendElement(nil, c.argType(0), a[0]), optional(lengths, 0).Int
	if n < 0 || n*int64(len(element)) > maxValueBytes {
		return tooLarge()
	}
	return c.keep(slices.Repeat(element, int(n)))
}

// split is strings.Split, except that an empty separator splits nothing.
func split(s, separator string) []string {
	if separator == "" {
		return []string{s}
	}
	return strings.Split(s, separator)
}
