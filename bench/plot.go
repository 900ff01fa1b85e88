package main

import (
	"fmt"
	"html"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	figuresPage = "../docs/performance.md"
	plotFile    = "../docs/performance.svg"
)

// A strip is the ratios of one table.
type strip struct {
	title  string
	ratios []float64
}

// stripsOf reads the tables of a page that compare Tenon's time with DuckDB's, ClickHouse's or Flink's.
func stripsOf(page string) (strips []strip) {
	title, column := "", -1
	for line := range strings.Lines(page) {
		cells := strings.Split(line, " | ")
		switch ratio := slices.Index(cells, "Ratio"); {
		case strings.HasPrefix(line, "### "):
			title, column = strings.TrimSpace(line[len("### "):]), -1
		case ratio > 0 && strings.HasSuffix(title, ", ms") && cells[1] == "Tenon" && slices.ContainsFunc(cells, isPeer):
			column, strips = ratio, append(strips, strip{title: strings.NewReplacer(", 2 threads", "", ", ms", "").Replace(title)})
		case column >= 0 && column < len(cells):
			if value, err := strconv.ParseFloat(cells[column], 64); err == nil {
				strips[len(strips)-1].ratios = append(strips[len(strips)-1].ratios, max(value, 0.01))
			}
		}
	}
	return strips
}

func isPeer(name string) bool {
	return slices.Contains([]string{"duckdb", "clickhouse", "flink"}, strings.ToLower(strings.Split(name, " ")[0]))
}

// runPlot draws the page of figures: a row for each table, and a dot for each case.
func runPlot(*settings) error {
	page, err := os.ReadFile(figuresPage)
	if err != nil {
		return err
	}
	const left, perDoubling, top, rowHeight = 420, 50, 50, 24
	x := func(ratio float64) float64 { return left + perDoubling*math.Log2(max(ratio, 1.0/32)*32) }
	strips := stripsOf(string(page))
	bottom := top + rowHeight*len(strips)
	var svg strings.Builder
	draw := func(format string, values ...any) { fmt.Fprintf(&svg, format+"\n", values...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" font-family="sans-serif" font-size="12" fill="#222">`, x(8)+20, bottom+30)
	draw(`<rect width="100%%" height="100%%" fill="white"/>`)
	draw(`<text x="10" y="22" font-size="14">Tenon's time over the fastest peer's. A dot is a query, a bar the geometric mean; left of 1 is a win.</text>`)
	for _, tick := range []string{"1/32", "1/16", "1/8", "1/4", "1/2", "1", "2", "4", "8"} {
		divisor, below := strings.CutPrefix(tick, "1/")
		at, _ := strconv.ParseFloat(divisor, 64)
		if below {
			at = 1 / at
		}
		draw(`<path d="M%.0f %dV%d" stroke="%s"/><text x="%.0f" y="%d" text-anchor="middle">%s</text>`,
			x(at), top-10, bottom, map[bool]string{true: "#222", false: "#ddd"}[at == 1], x(at), bottom+16, tick)
	}
	for i, s := range strips {
		y := top + rowHeight*i + 4
		draw(`<text x="%d" y="%d" text-anchor="end">%s</text>`, left-12, y+4, html.EscapeString(s.title))
		for _, ratio := range s.ratios {
			draw(`<circle cx="%.0f" cy="%d" r="3.5" fill="%s" opacity=".5"/>`, x(ratio), y, map[bool]string{true: "#c2410c", false: "#1d4ed8"}[ratio > 1])
		}
		draw(`<path d="M%.0f %dv16" stroke="#222" stroke-width="2"/>`, x(geometricMean(s.ratios)), y-8)
	}
	draw("</svg>")
	return os.WriteFile(plotFile, []byte(svg.String()), 0o644)
}
