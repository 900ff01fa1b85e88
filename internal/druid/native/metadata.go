package native

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/encode"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/joda"
)

// metadata describes a whole datasource as one segment. The statement has a count of
// rows and their first and last times, and then five figures for each column.
func (q *Query) metadata(v spec.Value, s *source) {
	analyses := []string{"cardinality", "interval", "minmax"}
	if given := v.Get("analysisTypes"); given.Exists() {
		analyses = each(given.Texts(), strings.ToLower)
	}
	switch include := v.Get("toInclude"); include.Type() {
	case "", "all":
		q.names = s.names()
	case "list":
		q.names = slices.DeleteFunc(include.Get("columns").Texts(), func(name string) bool { return !s.Has(name) })
	case "none":
	default:
		include.Unsupported()
	}
	millis := s.Column(catalog.TimeColumn)
	values := []tree.Node{tree.CountRows(), tree.Call("min", millis), tree.Call("max", millis)}
	for _, name := range q.names {
		x, kind := s.Column(name), s.columns[s.index(name)].kind
		text := tree.Cast(x, tree.String)
		distinct, least, most := tree.Null(), tree.Null(), tree.Null()
		if kind == tree.String && slices.Contains(analyses, "cardinality") {
			distinct = tree.CountDistinct(text)
		}
		if kind == tree.String && slices.Contains(analyses, "minmax") {
			least, most = tree.Call("min", text), tree.Call("max", text)
		}
		values = append(values, tree.Call("any_value", x), tree.Call("count", x), distinct, least, most)
	}
	q.statement = tree.Select(values, s.from, s.where)
	q.reply = func(out encode.Stream) engine.Receiver {
		return &metadataReply{Table: encode.Table{Stream: out}, names: q.names, hasInterval: slices.Contains(analyses, "interval")}
	}
}

type metadataReply struct {
	encode.Table
	names       []string
	hasInterval bool
}

type segmentAnalysis struct {
	ID        string          `json:"id"`
	Intervals []string        `json:"intervals"`
	Columns   json.RawMessage `json:"columns"` // a map would lose their order
	Size      int64           `json:"size"`
	NumRows   int64           `json:"numRows"`
	// These are not recorded, which Druid shows as null.
	Aggregators      *struct{} `json:"aggregators"`
	TimestampSpec    *struct{} `json:"timestampSpec"`
	QueryGranularity *struct{} `json:"queryGranularity"`
	Rollup           *bool     `json:"rollup"`
}

type columnAnalysis struct {
	TypeSignature     string  `json:"typeSignature"`
	Type              string  `json:"type"`
	HasMultipleValues bool    `json:"hasMultipleValues"`
	HasNulls          bool    `json:"hasNulls"`
	Size              int64   `json:"size"`
	Cardinality       *int64  `json:"cardinality"`
	MinValue          *string `json:"minValue"`
	MaxValue          *string `json:"maxValue"`
	ErrorMessage      *string `json:"errorMessage"`
}

func unlessNull[T any](v types.Value, held T) *T {
	if v.Null {
		return nil
	}
	return &held
}

func (r *metadataReply) Done(string) (err error) {
	row := r.Rows[0]
	if row[0].Int == 0 {
		return r.End("[]")
	}
	whole := segmentAnalysis{ID: "merged", NumRows: row[0].Int, Columns: []byte{'{'}}
	if r.hasInterval {
		whole.Intervals = []string{joda.Interval{Start: row[1].Int * joda.Milli, End: (row[2].Int + 1) * joda.Milli}.String()}
	}
	for i, name := range r.names {
		at := 3 + 5*i
		kind, count, distinct, least, most := catalog.DruidTypeOf(r.Fields[at].Type).Native, row[at+1], row[at+2], row[at+3], row[at+4]
		analysis, err := json.Marshal(columnAnalysis{
			TypeSignature: kind, Type: kind, HasNulls: count.Int < whole.NumRows,
			Cardinality: unlessNull(distinct, distinct.Int), MinValue: unlessNull(least, least.Str), MaxValue: unlessNull(most, most.Str),
		})
		if err != nil {
			return err
		}
		whole.Columns = append(append(encode.AppendString(encode.Comma(whole.Columns, i), name), ':'), analysis...)
	}
	whole.Columns = append(whole.Columns, '}')
	if r.Buffer, err = json.Marshal([]segmentAnalysis{whole}); err != nil {
		return err
	}
	return r.End("")
}
