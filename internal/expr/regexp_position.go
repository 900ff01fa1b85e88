package expr

import (
	"cmp"
	"regexp"
	"unicode/utf8"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// The functions here start at a given character and count matches. An argument
// that is left out comes as NULL.

func atLeast(v value, least int64, name string) error {
	if v.Null || v.Int >= least {
		return nil
	}
	return sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "%s": %d`, name, v.Int)
}

// allMatches returns the offsets in s of each match and its groups. Unlike Go,
// PostgreSQL counts an empty match that directly follows another.
func (c *call) allMatches(re *regexp.Regexp, s string) [][]int {
	found := re.FindAllStringSubmatchIndex(s, -1)
	if !re.MatchString("") {
		return found
	}
	// This takes the character before a place too, so that ^ and \b can see it.
	key := regexpKey{pattern: re.String(), afterOne: true}
	if c.regexps[key] == nil {
		c.regexps[key], _ = regexp.Compile(`\A(?s:.)(?:` + key.pattern + ")")
	}
	var all [][]int
	for i, at := range found {
		all = append(all, at)
		if at[0] == at[1] || i+1 < len(found) && found[i+1][0] == at[1] || c.regexps[key] == nil {
			continue
		}
		_, size := utf8.DecodeLastRuneInString(s[:at[1]])
		if empty := c.regexps[key].FindStringSubmatchIndex(s[at[1]-size:]); empty != nil {
			empty[0] = size
			all = append(all, shiftOffsets(empty, at[1]-size))
		}
	}
	return all
}

func shiftOffsets(offsets []int, by int) []int {
	for i, at := range offsets {
		if at >= 0 {
			offsets[i] += by
		}
	}
	return offsets
}

// matchesFrom is allMatches from a character on.
func (c *call) matchesFrom(re *regexp.Regexp, s string, start value) ([][]int, error) {
	skipped := types.CharOffset(s, start.Int-1)
	found := c.allMatches(re, s[skipped:])
	for _, offsets := range found {
		shiftOffsets(offsets, skipped)
	}
	return found, atLeast(start, 1, "start")
}

// nthMatch returns where a group of one match starts and ends, or nil.
func (c *call) nthMatch(re *regexp.Regexp, a []value, group value) ([]int, error) {
	found, err := c.matchesFrom(re, a[0].Str, optional(a, 2))
	n, g := max(optional(a, 3).Int, 1), group.Int
	if g == 1 && re.NumSubexp() == 0 {
		g = 0
	}
	err = cmp.Or(err, atLeast(optional(a, 3), 1, "n"), atLeast(group, 0, "subexpr"))
	if err != nil || n > int64(len(found)) || g > int64(re.NumSubexp()) || found[n-1][2*g] < 0 {
		return nil, err
	}
	return found[n-1][2*g:], nil
}

func matchedText(c *call, re *regexp.Regexp, a []value) (value, error) {
	at, err := c.nthMatch(re, a, optional(a, 5))
	if at == nil {
		return types.Null, err
	}
	return text(a[0].Str[at[0]:at[1]])
}

func matchedPosition(c *call, re *regexp.Regexp, a []value) (value, error) {
	end := optional(a, 4).Int
	if end != 0 && end != 1 {
		return fail(sqlerr.InvalidParameterValue, `invalid value for parameter "endoption": %d`, end)
	}
	at, err := c.nthMatch(re, a, optional(a, 6))
	if at == nil {
		return checked(0, err)
	}
	return integer(c.length(a[0].Str[:at[end]]) + 1)
}

func replaceFrom(c *call, re *regexp.Regexp, a []value) (value, error) {
	found, err := c.matchesFrom(re, a[0].Str, a[3])
	n := optional(a, 4)
	if err := cmp.Or(err, atLeast(n, 0, "n")); err != nil {
		return types.Null, err
	}
	if count := int64(len(found)); n.Null || n.Int > 0 { // 0 is all
		found = found[min(max(n.Int, 1)-1, count):min(max(n.Int, 1), count)]
	}
	return c.replace(a[0].Str, a[2].Str, found)
}
