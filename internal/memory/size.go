package memory

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// FormatSize prints a byte count for people, in powers of 1,024.
func FormatSize(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1024, 0
	for size >= 1024 && unit < 3 {
		size /= 1024
		unit++
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGT"[unit])
}

// ParseSize reads a size such as 512MB. As in PostgreSQL, its units are powers of
// 1,024. A number with no unit counts in units of bare bytes.
func ParseSize(text string, bare int64) (bytes int64, ok bool) {
	text = strings.ToUpper(strings.TrimSpace(text))
	number := strings.TrimRight(text, "KMGTIB")
	size, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	unit, scale := text[len(number):], math.NaN()
	switch unit {
	case "":
		scale = float64(bare)
	case "B":
		scale = 1
	}
	for i, prefix := range []string{"K", "M", "G", "T"} {
		if unit == prefix || unit == prefix+"B" || unit == prefix+"IB" {
			scale = math.Pow(1024, float64(i+1))
		}
	}
	if size *= scale; err != nil || !(size == 0 || size >= 1 && size < unlimited) {
		return 0, false
	}
	return int64(size), true
}
