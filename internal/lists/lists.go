// Package lists has what package slices lacks.
package lists

// Partition splits items into those for which test holds, and the rest.
func Partition[T any](items []T, test func(T) bool) (yes, no []T) {
	for _, item := range items {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}
