package expr

import (
	"cmp"
	"slices"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// addDruidLists adds what ingestion makes multi-value dimensions with.
func (r *registry) addDruidLists() {
	r.define("list of one(text) text[]", func(c *call, a []value) (value, error) { return c.array([]value{{Str: a[0].Str}}) }).safe()
	r.define("list of(json,text) text[]", listOf)
}

// listOf returns the texts of a JSON array, or of a lone value, under one of Druid's
// multiValueHandling. With none it is a true array, which alone may be empty.
func listOf(c *call, a []value) (value, error) {
	items := slices.Values([]string{a[0].Str})
	if jsonb.KindOf(a[0].Str) == jsonb.Array {
		items = jsonb.Items(a[0].Str)
	}
	var elements []value
	for item := range items {
		element := types.Null
		if jsonb.KindOf(item) != jsonb.Null {
			element = value{Str: jsonb.Unquote(item)}
		}
		if err := types.CheckText(element.Str); err != nil {
			return types.Null, err
		}
		elements = append(elements, element)
	}
	nullsFirst := func(x, y value) int {
		return cmp.Or(cmp.Compare(types.BoolValue(y.Null).Int, types.BoolValue(x.Null).Int), cmp.Compare(x.Str, y.Str))
	}
	switch handling := a[1].Str; {
	case handling != "" && elements == nil:
		return types.Null, nil
	case handling == "SORTED_ARRAY":
		slices.SortFunc(elements, nullsFirst)
	case handling == "SORTED_SET":
		slices.SortFunc(elements, nullsFirst)
		elements = slices.CompactFunc(elements, func(x, y value) bool { return nullsFirst(x, y) == 0 })
	}
	return c.array(elements)
}
