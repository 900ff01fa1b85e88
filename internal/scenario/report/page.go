package report

import (
	_ "embed" // the page
	"fmt"
	"html/template"
	"io"
	"math"
	"strconv"
)

//go:embed page.html
var pageText string

// The plot of percentiles has so many steps, up to so many nines.
const (
	curveSteps = 80
	curveNines = 4
)

// A plot's size, within its axes. page.html leaves room around it.
const (
	plotWidth  = 800
	plotHeight = 200
)

type plot struct {
	Title          string
	XTicks, YTicks []tick
	Lines          []line
}

type tick struct {
	At    float64
	Label string
}

type line struct{ Name, Points string }

// A series has points as x and y.
type series struct {
	name   string
	points [][2]float64
}

// WriteHTML prints a page that needs no other file, and no script.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		*Report
		Facts       [][2]string
		Percentiles [][]string
		Plots       []plot
	}{r, r.facts(), r.percentiles(), r.plots()})
}

func (r *Report) plots() []plot {
	sent, visible := series{"Sent", [][2]float64{{}}}, series{"Visible", [][2]float64{{}}}
	latency, freshness := series{name: timeNames[0]}, series{name: timeNames[1]}
	for i, interval := range r.Timeline {
		end := float64(i+1) * r.IntervalSeconds
		sent.points = append(sent.points, [2]float64{end, sent.points[i][1] + float64(interval.Sent)})
		visible.points = append(visible.points, [2]float64{end, visible.points[i][1] + float64(interval.Visible)})
		if interval.Latency > 0 {
			latency.points = append(latency.points, [2]float64{end, interval.Latency})
		}
		if interval.Freshness > 0 {
			freshness.points = append(freshness.points, [2]float64{end, interval.Freshness})
		}
	}
	seconds, span := axis(float64(len(r.Timeline))*r.IntervalSeconds, " s")
	if r.System == "" {
		return []plot{newPlot("Messages so far", seconds, span, sent)}
	}
	var curves []series
	for i, t := range []Times{r.Latency, r.Freshness, r.Service} {
		curves = append(curves, series{name: timeNames[i]})
		for step, ms := range t.curve {
			curves[i].points = append(curves[i].points, [2]float64{float64(step), ms})
		}
	}
	var nines []tick
	for i, label := range [curveNines + 1]string{"0%", "90%", "99%", "99.9%", "99.99%"} {
		nines = append(nines, tick{float64(i) * curveSteps / curveNines, label})
	}
	return []plot{
		newPlot("Messages so far", seconds, span, sent, visible),
		newPlot("Longest times as the run went, in milliseconds", seconds, span, latency, freshness),
		newPlot("Percentiles, in milliseconds", nines, curveSteps, curves...),
	}
}

func newPlot(title string, xTicks []tick, width float64, all ...series) plot {
	highest := 0.0
	for _, s := range all {
		for _, point := range s.points {
			highest = max(highest, point[1])
		}
	}
	yTicks, height := axis(highest, "")
	p := plot{Title: title}
	for _, t := range xTicks {
		p.XTicks = append(p.XTicks, tick{math.Round(t.At / width * plotWidth), t.Label})
	}
	for _, t := range yTicks {
		p.YTicks = append(p.YTicks, tick{math.Round(plotHeight - t.At/height*plotHeight), t.Label})
	}
	for _, s := range all {
		var points []byte
		for _, point := range s.points {
			points = fmt.Appendf(points, "%.1f,%.1f ", point[0]/width*plotWidth, plotHeight-point[1]/height*plotHeight)
		}
		p.Lines = append(p.Lines, line{s.name, string(points)})
	}
	return p
}

// axis returns ticks at round numbers from 0 to at least most, and the last of them.
func axis(most float64, unit string) (ticks []tick, end float64) {
	most = max(most, 0.001)
	step := math.Pow(10, math.Floor(math.Log10(most/5)))
	for _, factor := range []float64{2, 2.5, 2} {
		if most/step > 6 {
			step *= factor
		}
	}
	for i := 0.0; end < most; i++ {
		end = i * step
		label := strconv.FormatFloat(end, 'g', 4, 64)
		if step >= 1 {
			label = grouped(int64(math.Round(end)))
		}
		ticks = append(ticks, tick{end, label + unit})
	}
	return ticks, end
}
