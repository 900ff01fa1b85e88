package bind

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/proto"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

const maxBatchSize = 1_000_000

// setSubscriptionOptions takes the options of WITH or SET. An empty text takes one away.
func (b *binder) setSubscriptionOptions(s *catalog.Subscription, given []format.Option) error {
	text := func(set func(string) (ok bool), want string) func(format.Option) error {
		return func(o format.Option) error {
			value, err := o.Text()
			if err == nil && !set(value) {
				return sqlerr.New(sqlerr.InvalidParameterValue, "option %s must be %s", o.Name, want).At(o.Position - 1)
			}
			return err
		}
	}
	err := format.Setters{
		"table": text(func(v string) bool { b.setSubscribedTable(s, v); return true }, ""),
		"schema": text(func(v string) bool {
			s.Schema = catalog.CanonicalSchema(cmp.Or(v, catalog.Public))
			return b.Catalog.HasSchema(s.Schema)
		}, "a schema that exists"),
		"table_field": format.SetText(&s.TableField),
		"delete_when": format.SetText(&s.DeleteWhen),
		"query":       format.SetText(&s.Query),
		"format": text(func(v string) bool {
			s.Format = cmp.Or(catalog.MessageFormat(strings.ToLower(v)), catalog.JSONMessages)
			return slices.Contains([]catalog.MessageFormat{catalog.JSONMessages, catalog.CSVMessages, catalog.AvroMessages, catalog.DebeziumMessages, catalog.ProtobufMessages}, s.Format)
		}, "json, csv, avro, protobuf or debezium"),
		"descriptor_set": setDescriptors(s),
		"message_type":   format.SetText(&s.MessageType),
		"schema_registry": text(func(v string) bool {
			s.Registry = v
			u, err := url.Parse(v)
			return v == "" || err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.RawQuery+u.Fragment == "" && !strings.Contains(u.Path, "@")
		}, "an http or https URL"),
		"delimiter": text(func(v string) bool { s.Delimiter = v; return len(v) <= 1 && !strings.ContainsAny(v, "\"\r\n") }, "one character of one byte"),
		"columns": text(func(v string) bool {
			s.Columns = nil
			for name := range strings.SplitSeq(v, ",") {
				if v != "" {
					s.Columns = append(s.Columns, strings.TrimSpace(name))
				}
			}
			return true
		}, ""),
		"start": text(func(v string) bool { return b.setStart(s, cmp.Or(v, "earliest")) }, `earliest, latest, a time, or offsets such as {"0": 500}`),
		"batch_size": text(func(v string) bool {
			s.BatchSize, _ = strconv.Atoi(v) // 0 if it is no number
			return v == "" || s.BatchSize >= 1 && s.BatchSize <= maxBatchSize
		}, "a whole number from 1 to "+strconv.Itoa(maxBatchSize)),
		"enabled": setEnabled(s),
	}.Apply(given, nil)
	return cmp.Or(err, checkSubscriptionOptions(s))
}

func setEnabled(s *catalog.Subscription) func(format.Option) error {
	return func(o format.Option) error {
		enabled, err := o.Bool()
		s.Disabled = !enabled
		return err
	}
}

// setSubscribedTable takes a table's exact name, which may follow its schema and a dot.
func (b *binder) setSubscribedTable(s *catalog.Subscription, name string) {
	s.Table = name
	if schema, table, dotted := strings.Cut(name, "."); dotted && b.Catalog.HasSchema(catalog.CanonicalSchema(schema)) {
		s.Schema, s.Table = catalog.CanonicalSchema(schema), table
	}
}

func (b *binder) setStart(s *catalog.Subscription, text string) (ok bool) {
	s.Start = catalog.Start{ID: b.NewID(), Latest: strings.EqualFold(text, "latest")}
	if s.Start.Latest || strings.EqualFold(text, "earliest") {
		return true
	}
	var err error
	if s.Start.Offsets, err = catalog.ParseOffsets(text); err == nil {
		return true
	}
	t := types.Of(types.Timestamptz)
	at, err := types.Parse(t, text, b.Env.Zone)
	s.Start.Millis = new(max((at.Int+999)/1000, 0))
	return err == nil && !t.IsInfinite(at.Int)
}

func checkSubscriptionOptions(s *catalog.Subscription) error {
	var cause string
	switch isCSV := s.Format == catalog.CSVMessages; {
	case (s.Table == "") == (s.TableField == ""):
		cause = "a subscription needs either table or table_field"
	case s.TableField != "" && s.Query != "":
		return sqlerr.Unsupported("query together with table_field").WithHint("Create a subscription for each table, and filter in its query.")
	case s.Format == catalog.AvroMessages && s.Registry == "":
		cause = "format avro needs schema_registry"
	case s.Registry != "" && s.Format != catalog.AvroMessages && s.Format != catalog.DebeziumMessages && s.Format != catalog.ProtobufMessages:
		cause = "schema_registry is only for the formats avro, protobuf and debezium"
	case s.Supervisor != "" && (s.TableField+s.Query+s.DeleteWhen != "" || s.Format == catalog.DebeziumMessages):
		cause = "a supervisor's spec makes the rows of this subscription"
	case !isCSV && (s.Delimiter != "" || s.Columns != nil):
		cause = "delimiter and columns are only for format csv"
	case isCSV && s.Columns == nil && s.TableField+s.Query != "":
		cause = "format csv needs columns, to be used with table_field or query"
	default:
		return checkProtobufOptions(s)
	}
	return sqlerr.New(sqlerr.InvalidParameterValue, "%s", cause)
}

// Rules are the parse trees of a subscription's SQL. Each may be nil.
type Rules struct {
	DeleteWhen *ast.Node
	Query      *ast.SelectStmt
}

// ParseRules parses a subscription's SQL.
func ParseRules(s *catalog.Subscription) (rules Rules, err error) {
	if s.Query != "" {
		if rules.Query, err = parseQuery(s.Query, "query must be a SELECT"); err != nil {
			return rules, err
		}
	}
	if s.DeleteWhen == "" {
		return rules, nil
	}
	const want = "delete_when must be one condition"
	query, err := parseQuery("SELECT WHERE "+s.DeleteWhen, want)
	if err != nil {
		return rules, err
	}
	rules.DeleteWhen, query.WhereClause = query.WhereClause, nil
	if bare, err := parseQuery("SELECT", want); err != nil || !proto.Equal(query, bare) {
		return rules, sqlerr.New(sqlerr.SyntaxError, want)
	}
	return rules, nil
}

func parseQuery(sql, want string) (*ast.SelectStmt, error) {
	tree, err := parse.Statement(sql, parse.DefaultLimits())
	if err == nil && tree.GetSelectStmt() == nil {
		err = sqlerr.New(sqlerr.SyntaxError, "%s", want)
	}
	return tree.GetSelectStmt(), err
}
