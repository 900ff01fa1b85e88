// Package lists has what package slices lacks.
package lists

import "strings"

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

// Commas joins the texts of some items by commas.
func Commas[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}
