package expr

import "slices"

// NeedsSession reports whether e asks the catalog or acts on the database, and so can be
// computed only on the node that has its session.
func (e *Expr) NeedsSession() bool {
	return e.Contains(func(part *Expr) bool {
		return part.Type.Reg != 0 || part.isVolatileCall() && !slices.Contains([]string{"random", "gen_random_uuid", "uuidv4", "only row"}, part.Func) ||
			asksCatalog(part.Func) || part.Func == "name of"
	})
}

// Variants returns the name of the function that each Expr.Variant of a call stands for.
// Two processes can share a plan only if theirs are the same.
func Variants() (names []string) {
	for _, f := range functions().all {
		names = append(names, f.name)
	}
	return names
}
