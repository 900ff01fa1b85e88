package slt

import (
	"crypto/md5"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Null is how a result spells NULL.
const Null = "NULL"

const hashWords = " rows hashing to "

var escapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`)

// Cell spells a value that is not NULL, given its text form.
func Cell(text string) string {
	if text == "" {
		return "(empty)"
	}
	return escapes.Replace(text)
}

// Hash returns the one line that stands for a long result.
func Hash(lines []string) string {
	var all []byte
	for _, line := range lines {
		all = append(append(all, line...), '\n')
	}
	return fmt.Sprintf("%d%s%x", len(lines), hashWords, md5.Sum(all))
}

// Arrange puts a query's rows, in place, in the order that the record compares them in.
func (r *Record) Arrange(lines []string) {
	if r.Kind == SortedQuery {
		slices.Sort(lines)
	}
}

// Matches reports whether arranged rows are the ones wanted.
func (r *Record) Matches(lines []string) bool {
	if len(r.Want) == 1 && strings.Contains(r.Want[0], hashWords) {
		return r.Want[0] == Hash(lines)
	}
	return slices.EqualFunc(r.Want, lines, func(want, got string) bool {
		return want == got || slices.EqualFunc(strings.Split(want, "\t"), strings.Split(got, "\t"), sameCell)
	})
}

// sameCell lets numbers differ by a part in a billion, if one has a fraction.
func sameCell(a, b string) bool {
	if a == b || !strings.ContainsAny(a+b, ".e") {
		return a == b
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && (x == y || math.Abs(x-y) < 1e-9*max(math.Abs(x), math.Abs(y)))
}
