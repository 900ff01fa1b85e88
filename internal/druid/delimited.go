package druid

import (
	"strconv"

	"github.com/tenondb/tenon/internal/druid/spec"
)

// Delimited is the format csv or tsv of a task, a supervisor or a lookup.
type Delimited struct {
	// Delimiter is empty for csv, which alone has quotes.
	Delimiter string
	Columns   []string
	HasHeader bool
	// Skip counts the lines before the header, or before the first row.
	Skip int64
}

// ReadDelimited leaves an error in the request. The kind is csv or tsv.
func ReadDelimited(v spec.Value, kind string) Delimited {
	v.Refuse("listDelimiter", "flattenSpec")
	d := Delimited{Columns: v.Get("columns").Texts(), HasHeader: v.Get("findColumnsFromHeader", "hasHeaderRow").Bool(), Skip: v.Get("skipHeaderRows").Count()}
	if kind == "tsv" {
		d.Delimiter = needText(v.Get("delimiter").Or("\t"))
	}
	if !d.HasHeader && len(d.Columns) == 0 {
		v.Fail("needs columns or a header row")
	}
	return d
}

// Options returns those of read_csv. Every field is text, and only an empty one is NULL.
func (d Delimited) Options() map[string][]string {
	options := map[string][]string{
		"delim": {","}, "all_varchar": {"true"}, "nullstr": {""}, "header": {strconv.FormatBool(d.HasHeader)}, "skip": {strconv.FormatInt(d.Skip, 10)},
	}
	if d.Delimiter != "" {
		options["delim"], options["quote"] = []string{d.Delimiter}, []string{""}
	}
	if len(d.Columns) > 0 {
		options["names"] = d.Columns
	}
	return options
}
