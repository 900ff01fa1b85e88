package advice

import (
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A likeness is a way in which two texts may mean the same.
type likeness struct {
	name string
	fold func(string) string
}

var likenesses = []likeness{
	{"spaces", func(s string) string { return strings.Join(strings.Fields(s), " ") }},
	{"case", strings.ToLower},
	{"how a number is written", plainNumber},
}

// plainNumber drops the plus sign and the zeros that do not change a decimal number.
func plainNumber(s string) string {
	unsigned, negative := strings.CutPrefix(strings.TrimPrefix(s, "+"), "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	if digits := whole + fraction; digits == "" || strings.Trim(digits, "0123456789") != "" {
		return s
	}
	plain := strings.TrimLeft(whole, "0") + "." + strings.TrimRight(fraction, "0")
	if negative {
		return "-" + plain
	}
	return plain
}

// folded returns a key with all likenesses applied, but for the one of the given name.
func (k key) folded(except string) string {
	parts := make([]string, len(k))
	for i, part := range k {
		parts[i] = part.text
		for _, l := range likenesses {
			if part.typ.IsText() && l.name != except {
				parts[i] = l.fold(parts[i])
			}
		}
	}
	return strings.Join(parts, "\x00")
}

func (s *side) hasText() bool {
	return slices.ContainsFunc(s.keys, func(key *expr.Expr) bool { return key.Type.IsText() })
}

// checkNearKeys looks for keys of the parent that are much like unmatched ones.
func (a *Advisor) checkNearKeys(p *pair, unmatched []frequency) error {
	child, parent := p.lookUp()
	if !child.hasText() {
		return nil
	}
	twins := map[string]key{}
	for _, f := range unmatched {
		twins[f.key.folded("")] = nil
	}
	err := a.Run(a.keysOf(parent, nil), func(b *vector.Batch) error {
		for row := range b.Len {
			k := a.keyAt(b.Columns, row)
			folded := k.folded("")
			if twin, wanted := twins[folded]; wanted && twin == nil && !k.hasNull() {
				twins[folded] = k
			}
		}
		return nil
	})
	near := slices.DeleteFunc(unmatched, func(f frequency) bool { return f.key.hasNull() || twins[f.key.folded("")] == nil })
	if err != nil || len(near) == 0 {
		return err
	}
	var ways []string
	for _, l := range likenesses {
		if slices.ContainsFunc(near, func(f frequency) bool { return f.key.folded(l.name) != twins[f.key.folded("")].folded(l.name) }) {
			ways = append(ways, l.name)
		}
	}
	a.note(p, NearKeys, "Some values of %s differ from those of %s only by %s: %s.", child, parent, strings.Join(ways, " or "),
		examples(near, func(f frequency) string { return f.key.String() + " against " + twins[f.key.folded("")].String() }))
	return nil
}

// checkTypes notes the columns that the join must convert in order to compare them.
func (a *Advisor) checkTypes(p *pair) {
	for i, key := range p.sides[0].keys {
		left, right := uncast(key), uncast(p.sides[1].keys[i])
		if isColumn(left) && isColumn(right) && !alike(left.Type, right.Type) {
			a.note(p, NearKeys, "%s and %s differ by type, %s against %s, so the join converts a key in each row. Give them one type.", left, right, left.Type.Bare(), right.Type.Bare())
		}
	}
}

func uncast(e *expr.Expr) *expr.Expr {
	for e.Op == expr.OpCast {
		e = e.Args[0]
	}
	return e
}

func alike(a, b types.Type) bool {
	return a.ID == b.ID || a.IsInteger() && b.IsInteger() || a.IsText() && b.IsText()
}
