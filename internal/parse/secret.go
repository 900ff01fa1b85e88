package parse

import (
	"regexp"
	"strings"
	"sync"
)

var passwordPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)\b(create|alter)\s+((user|role)\b.*\bpassword\b|subscription\b.*(@|password))|\bread_postgres\b.*(@|password)`)
})

// MayHoldPassword reports whether a text, which need not parse, is to be kept out of logs and histories.
func MayHoldPassword(sql string) bool { return passwordPattern().MatchString(sql) }

// WithoutConnections cuts a statement short where it names read_postgres, whose argument may hold a password.
func WithoutConnections(sql string) string {
	const before, after = "read", "postgres"
	for at := 0; ; {
		skipped := strings.IndexByte(sql[at:], '_')
		if skipped < 0 {
			return sql
		}
		at += skipped + 1
		if start, end := at-1-len(before), at+len(after); start >= 0 && end < len(sql) && strings.EqualFold(sql[start:end], before+"_"+after) {
			return sql[:end] + " …"
		}
	}
}
