package bind

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// The options of a table.
const (
	timeColumnOption  = "time_column"
	partitionByOption = "partition_by"
	retentionOption   = "retention"
	sortByOption      = "sort_by"
)

// tableOptions has the time column first, since others need it.
var tableOptions = append([]string{timeColumnOption, partitionByOption, retentionOption, sortByOption}, placementOptions...)

var postgresOption = regexp.MustCompile(`^(fillfactor$|oids$|parallel_workers$|toast_|(log_)?(auto)?vacuum_)`)

func badOption(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// eachTableOption calls f with each option that is written, in the order of tableOptions.
func eachTableOption(nodes []*ast.Node, f func(*ast.DefElem) error) error {
	written := make([]*ast.DefElem, len(tableOptions))
	for _, node := range nodes {
		option := node.GetDefElem()
		switch at := slices.Index(tableOptions, option.Defname); {
		case option.Defname == "fillfactor" && option.Arg.GetInteger().GetIval() == 100: // segments are always full
		case postgresOption.MatchString(option.Defname):
			return sqlerr.Unsupported(`storage parameter "%s"`, option.Defname).At(int(option.Location))
		case at < 0 || option.Defnamespace != "":
			return badOption(`unrecognized parameter "%s"`, option.Defname).
				WithHint("A table takes %s.", strings.Join(tableOptions, ", ")).Suggest(option.Defname, tableOptions).At(int(option.Location))
		case written[at] != nil:
			return badOption(`parameter "%s" specified more than once`, option.Defname).At(int(option.Location))
		default:
			written[at] = option
		}
	}
	for _, option := range written {
		if option == nil {
			continue
		}
		if err := f(option); err != nil {
			return placed(err, int(option.Location))
		}
	}
	return nil
}

// setOptions applies a WITH or a SET.
func (d *draft) setOptions(nodes []*ast.Node) error {
	return eachTableOption(nodes, func(option *ast.DefElem) error {
		text := option.Arg.GetString_().GetSval()
		if word := option.Arg.GetTypeName(); len(word.GetNames()) == 1 {
			text = texts(word.Names)[0] // a bare word parses as a type
		}
		places := slices.Contains(placementOptions, option.Defname)
		if number := option.Arg.GetInteger(); number != nil && places {
			text = strconv.Itoa(int(number.Ival))
		}
		switch {
		case strings.TrimSpace(text) == "":
			return badOption(`parameter "%s" requires a string value`, option.Defname)
		case places:
			return d.setPlacement(option.Defname, text)
		case option.Defname == sortByOption:
			return d.setSortBy(text)
		case option.Defname == timeColumnOption:
			return d.setTimeColumn(text)
		case d.Partitioning == nil:
			return badOption(`parameter "%s" requires %s`, option.Defname, timeColumnOption)
		case option.Defname == partitionByOption:
			return d.setPeriod(catalog.Period(strings.ToLower(text)))
		}
		return d.setRetention(text)
	})
}

// resetOptions applies a RESET. The options that need the time column go with it.
func (d *draft) resetOptions(nodes []*ast.Node) error {
	return eachTableOption(nodes, func(option *ast.DefElem) error {
		switch {
		case option.Arg != nil:
			return sqlerr.New(sqlerr.SyntaxError, "RESET must not include values for parameters")
		case slices.Contains(placementOptions, option.Defname):
			return d.resetPlacement(option.Defname)
		case option.Defname == sortByOption:
			d.SortBy = nil
		case option.Defname == timeColumnOption || d.Partitioning == nil:
			d.Partitioning = nil
		case option.Defname == partitionByOption:
			d.Partitioning.Period = catalog.Day
		default:
			d.Partitioning.Retention = types.Span{}
		}
		return nil
	})
}

// optionField finds a column by its own name, or else by that name as SQL reads it.
func (d *draft) optionField(name string) (int, error) {
	if keys, ok := sortKeysOf(name); ok && len(keys) == 1 && keys[0].Ordering != ast.SortByDir_SORTBY_DESC && !d.hasColumn(name) {
		name = keys[0].Name
	}
	return d.field(name)
}

func (d *draft) setTimeColumn(name string) error {
	field, err := d.optionField(name)
	if err != nil {
		return err
	}
	c := &d.Columns[field]
	if !slices.Contains([]types.ID{types.Timestamptz, types.Timestamp, types.Date}, c.Type.ID) {
		return sqlerr.New(sqlerr.DatatypeMismatch, `time column "%s" must be a timestamp or a date, not %s`, c.Name, c.DeclaredType())
	}
	d.Partitioning = cmp.Or(d.Partitioning, &catalog.Partitioning{Period: catalog.Day})
	d.Partitioning.Field, d.Partitioning.Type, c.NotNull = field, c.Type, true
	return nil
}

func (d *draft) setPeriod(period catalog.Period) error {
	if !slices.Contains(catalog.Periods, period) {
		return badOption(`invalid value for parameter "%s": "%s"`, partitionByOption, period).WithHint("Write hour, day, week, month or year.")
	}
	d.Partitioning.Period = period
	return nil
}

func (d *draft) setRetention(text string) error {
	value, err := types.Parse(types.Of(types.Interval), text, time.UTC)
	span := types.SpanOf(value)
	// A bare number would be seconds, and drop nearly everything.
	unitless := strings.Trim(text, " +.0123456789") == ""
	if err != nil || unitless || span == (types.Span{}) || min(span.Months, span.Days, span.Micros) < 0 ||
		span.Length().Cmp(types.Span{Months: 12 * catalog.MaxYears}.Length()) > 0 {
		return badOption(`invalid value for parameter "%s": "%s"`, retentionOption, text).
			WithHint("Write a positive interval of at most %d years, such as '90 days'.", catalog.MaxYears)
	}
	d.Partitioning.Retention = span
	return nil
}

var sortKeyText = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")+)"|([^\s,"()]+))(?:\s+(?i:asc|(desc)))?\s*(,|$)`)

// sortKeysOf reads a list of columns, which are written as in SQL.
func sortKeysOf(text string) (keys []*ast.IndexElem, ok bool) {
	for m := sortKeyText.FindStringSubmatch(text); m != nil; m = sortKeyText.FindStringSubmatch(text) {
		quoted, bare, descending, more := m[1], m[2], m[3] != "", m[4] != ""
		key := &ast.IndexElem{Name: strings.ReplaceAll(quoted, `""`, `"`) + strings.Map(foldASCII, bare)}
		if descending {
			key.Ordering = ast.SortByDir_SORTBY_DESC
		}
		if keys, text = append(keys, key), text[len(m[0]):]; !more {
			return keys, true
		}
	}
	return nil, false
}

func foldASCII(r rune) rune {
	if r <= unicode.MaxASCII {
		return unicode.ToLower(r)
	}
	return r
}

func (d *draft) setSortBy(text string) error {
	elems, ok := sortKeysOf(text)
	if !ok {
		return badOption(`invalid value for parameter "%s": "%s"`, sortByOption, text).WithHint("Write a list of columns, such as 'tenant, at DESC'.")
	}
	index, err := d.indexOn(elems)
	if err != nil {
		return err
	}
	d.SortBy = nil
	for i, field := range index.Fields {
		d.SortBy = append(d.SortBy, catalog.SortKey{Field: field, Descending: index.Descending[i]})
	}
	return nil
}

// checkPartitioning runs once a statement has made all its changes.
func (d *draft) checkPartitioning() error {
	p, key := d.Partitioning, d.PrimaryKey()
	if p == nil {
		return nil
	}
	switch c := d.Columns[p.Field]; {
	case !c.NotNull:
		return sqlerr.New(sqlerr.InvalidTableDefinition, `column "%s" is the time column, and cannot hold NULL`, c.Name)
	case p.Period == catalog.Hour && c.Type.ID == types.Date:
		return badOption(`time column "%s" is a date, and cannot be partitioned by hour`, c.Name)
	case key != nil && !slices.Contains(key.Fields, p.Field):
		return sqlerr.New(sqlerr.FeatureNotSupported, `the primary key of partitioned table "%s" must include its time column "%s"`, d.Name, c.Name)
	}
	return nil
}

// arrangedLike reports whether the segments of one table would suit the other.
func (d *draft) arrangedLike(t *catalog.Table) bool {
	a, b := d.Partitioning, t.Partitioning
	return slices.Equal(d.Order(), t.Order()) && sameHashing(d.Hashing, t.Hashing) && (a == nil) == (b == nil) && (a == nil || a.Field == b.Field && a.Period == b.Period)
}
