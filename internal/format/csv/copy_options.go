package csv

import (
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// copyOptions are those of COPY, with PostgreSQL's meanings and defaults.
type copyOptions struct {
	dialect
	null                string
	header, matchHeader bool
	storage             textio.Storage
	// These have an element for each column.
	forceQuote, forceNull, forceNotNull []bool

	fields []format.Field
	names  []string
}

// A direction is COPY's FROM or TO.
type direction string

const (
	copyFrom direction = "FROM"
	copyTo   direction = "TO"
)

func defaultCopyOptions(formatName string, fields []format.Field) *copyOptions {
	n := len(fields)
	o := &copyOptions{
		dialect: dialect{syntax: postgresCSV, delimiter: ',', quote: '"', escape: '"'}, storage: textio.Storage{Encoding: textio.UTF8},
		forceQuote: make([]bool, n), forceNull: make([]bool, n), forceNotNull: make([]bool, n),
		fields: fields, names: format.Names(fields),
	}
	if formatName == "text" {
		o.dialect, o.null = dialect{syntax: postgresText, delimiter: '\t', quote: '\\'}, `\N`
	}
	return o
}

func readCopyOptions(formatName string, way direction, fields []format.Field, given []format.Option) (*copyOptions, error) {
	o := defaultCopyOptions(formatName, fields)
	o.escape = none
	setters := format.Setters{
		"delimiter":      setByte(&o.delimiter),
		"null":           format.SetText(&o.null),
		"header":         func(option format.Option) error { return o.setHeader(option, way) },
		"encoding":       o.storage.SetEncoding,
		"quote":          o.onlyCSV(setByte(&o.quote)),
		"escape":         o.onlyCSV(setByte(&o.escape)),
		"force_quote":    o.onlyCSV(o.setColumns(o.forceQuote, way, copyTo)),
		"force_null":     o.onlyCSV(o.setColumns(o.forceNull, way, copyFrom)),
		"force_not_null": o.onlyCSV(o.setColumns(o.forceNotNull, way, copyFrom)),
	}
	for _, name := range []string{"default", "freeze", "on_error", "reject_limit", "log_verbosity"} {
		setters[name] = func(format.Option) error { return sqlerr.Unsupported("COPY with %s", strings.ToUpper(name)) }
	}
	if err := setters.Apply(given, nil); err != nil {
		return nil, err
	}
	if o.escape == none {
		o.escape = o.quote
	}
	return o, o.check()
}

func (o *copyOptions) check() error {
	var problem string
	switch isCSV := o.syntax == postgresCSV; {
	case isLineEnd(o.delimiter):
		problem = "COPY delimiter cannot be newline or carriage return"
	case isLineEnd(o.quote):
		problem = "COPY quote cannot be newline or carriage return"
	case strings.ContainsAny(o.null, "\r\n"):
		problem = "COPY null representation cannot use newline or carriage return"
	case !isCSV && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, o.delimiter) >= 0:
		problem = `COPY delimiter cannot be "` + string(o.delimiter) + `"`
	case o.delimiter == o.quote:
		problem = "COPY delimiter and quote must be different"
	case strings.IndexByte(o.null, o.delimiter) >= 0:
		problem = "COPY delimiter character must not appear in the NULL specification"
	case isCSV && strings.IndexByte(o.null, o.quote) >= 0:
		problem = "CSV quote character must not appear in the NULL specification"
	default:
		return nil
	}
	return sqlerr.New(sqlerr.InvalidParameterValue, "%s", problem)
}

func setByte(dst *byte) func(format.Option) error {
	return func(o format.Option) error {
		text, err := o.Text()
		if err != nil {
			return err
		}
		if len(text) != 1 {
			return sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s must be a single one-byte character", o.Name)
		}
		*dst = text[0]
		return nil
	}
}

func (o *copyOptions) setHeader(option format.Option, way direction) (err error) {
	if o.matchHeader = strings.EqualFold(strings.Join(option.Values, ","), "match"); !o.matchHeader {
		o.header, err = option.Bool()
		return err
	}
	if o.header = true; way == copyTo {
		return sqlerr.New(sqlerr.FeatureNotSupported, `cannot use "match" with HEADER in COPY TO`)
	}
	return nil
}

func (o *copyOptions) onlyCSV(set func(format.Option) error) func(format.Option) error {
	return func(option format.Option) error {
		if o.syntax != postgresCSV {
			return sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s requires CSV mode", strings.ToUpper(option.Name))
		}
		return set(option)
	}
}

func (o *copyOptions) setColumns(chosen []bool, way, allowed direction) func(format.Option) error {
	return func(option format.Option) error {
		name := strings.ToUpper(option.Name)
		if way != allowed {
			code := sqlerr.InvalidParameterValue
			if way == copyFrom {
				code = sqlerr.FeatureNotSupported
			}
			return sqlerr.New(code, "COPY %s cannot be used with COPY %s", name, way)
		}
		if len(option.Values) == 0 {
			return option.Invalid("a list of column names")
		}
		for _, column := range option.Values {
			if i := slices.Index(o.names, column); i >= 0 {
				chosen[i] = true
			} else if column == "*" {
				vector.Fill(chosen, true)
			} else {
				return sqlerr.New(sqlerr.InvalidColumnReference, "%s column %q not referenced by COPY", name, column).Suggest(column, o.names)
			}
		}
		return nil
	}
}
