package parse

import (
	"regexp"
	"sync"
)

var passwordPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)\b(create|alter)\s+((user|role)\b.*\bpassword\b|subscription\b.*@)`)
})

// MayHoldPassword reports whether a text, which need not parse, is to be kept out of logs and histories.
func MayHoldPassword(sql string) bool { return passwordPattern().MatchString(sql) }
