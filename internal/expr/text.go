package expr

import "strings"

func lowerASCII(s string) string { return strings.ToLower(s) }
