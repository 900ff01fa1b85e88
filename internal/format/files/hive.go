package files

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/guess"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// In Hive's layout, a folder such as day=2026-01-01 gives a column's value to all rows below it.

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// hiveFolder is compiled at its first use, as its classes are large.
var hiveFolder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\pL\pN_% .-]+)=(.*)$`) })

// A partition is a column whose values are in the paths.
type partition struct {
	format.Field
	values []types.Value // for each file
}

// readPartitions takes out of a request the options that all formats share.
func readPartitions(request *format.Request) ([]partition, error) {
	if request.Target != nil && request.Format != "parquet" { // these keep to PostgreSQL's rules
		return nil, nil
	}
	byName, fromPaths := true, true
	var declared format.Option
	setters := format.Setters{
		"union_by_name": format.SetBool(&byName), "hive_partitioning": format.SetBool(&fromPaths),
		"hive_types": func(o format.Option) error { declared = o; return nil },
	}
	shared, others := lists.Partition(request.Options, func(o format.Option) bool { return setters[o.Name] != nil })
	if err := setters.Apply(shared, nil); err != nil {
		return nil, err
	}
	request.Options, request.Strict = others, !byName
	var found []partition
	if fromPaths && !request.Staged {
		found = partitionsOf(request.Found)
	}
	for _, entry := range declared.Values {
		if err := declare(found, entry, request.Zone); err != nil {
			return nil, sqlerr.From(err).At(declared.Position - 1)
		}
	}
	for i := range found {
		if found[i].Type.ID == types.Unknown {
			found[i].guessType()
		}
	}
	return found, nil
}

// partitionsOf returns texts, of no type yet. A file with no folder for a column has NULL.
func partitionsOf(files []format.File) (found []partition) {
	for number, f := range files {
		folders := strings.Split(f.Path, "/")
		for _, folder := range folders[:len(folders)-1] {
			if f.Object != nil && !strings.HasPrefix(f.Path, "s3:") { // a URL escapes the folder's own escapes
				folder = unescape(folder)
			}
			parts := hiveFolder().FindStringSubmatch(folder)
			if parts == nil || types.CheckText(folder) != nil {
				continue
			}
			name := unescape(parts[1])
			at := slices.IndexFunc(found, func(p partition) bool { return p.Name == name })
			if at < 0 {
				at, found = len(found), append(found, partition{format.Field{Name: name}, slices.Repeat([]types.Value{types.Null}, len(files))})
			}
			if found[at].values[number] = types.Null; parts[2] != hiveNull {
				found[at].values[number] = types.Value{Str: unescape(parts[2])}
			}
		}
	}
	return found
}

// unescape leaves alone what was never escaped, such as 100%.
func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil && types.CheckText(plain) == nil {
		return plain
	}
	return s
}

func declare(found []partition, entry string, zone *time.Location) error {
	colon := strings.LastIndexByte(entry, ':')
	at := slices.IndexFunc(found, func(p partition) bool { return colon >= 0 && p.Name == strings.TrimSpace(entry[:colon]) })
	if at < 0 || found[at].Type.ID != types.Unknown {
		return sqlerr.New(sqlerr.UndefinedColumn, "hive_types has %q, but takes 'name:type', once, of a folder that the paths have", entry)
	}
	t, err := guess.ParseType(entry[colon+1:])
	if err != nil {
		return err
	}
	return found[at].convert(t, func(text string) (types.Value, error) { return types.Parse(t, text, zone) })
}

// guessType takes a type only if it prints every value as it is written, so that 007 stays text.
func (p *partition) guessType() {
	for _, id := range []types.ID{types.Int8, types.Date, types.Timestamp, types.Timestamptz, types.Bool} {
		t, seen := types.Of(id), false
		typed := *p
		err := typed.convert(t, func(text string) (types.Value, error) {
			v, err := types.Parse(t, text, time.UTC)
			if seen = true; err == nil && partitionText(t, v) != text {
				err = strconv.ErrSyntax
			}
			return v, err
		})
		if err == nil && seen {
			*p = typed
			return
		}
	}
	p.Type = types.Of(types.Text)
}

func (p *partition) convert(t types.Type, parse func(string) (types.Value, error)) (err error) {
	p.Type, p.values = t, slices.Clone(p.values)
	for i, v := range p.values {
		if v.Null || v.Str == "NULL" && !t.IsText() { // as older writers spell it
			p.values[i] = types.Null
		} else if p.values[i], err = parse(v.Str); err != nil {
			return err
		}
	}
	return nil
}

func partitionText(t types.Type, v types.Value) string {
	if t.ID == types.Bool {
		return strconv.FormatBool(v.Int != 0)
	}
	return string(types.AppendText(nil, t, v, time.UTC))
}

// folderOf returns the name of the folder for a value.
func folderOf(field format.Field, v types.Value) string {
	if v.Null {
		return escape(field.Name) + "=" + hiveNull
	}
	return escape(field.Name) + "=" + escape(partitionText(field.Type, v))
}

// escape leaves nothing that means something in a path or a glob, or that hides a folder.
func escape(text string) string {
	var escaped strings.Builder
	for i, c := range []byte(text) {
		alphanumeric := c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
		if alphanumeric || c == '-' || i > 0 && (c == '.' || c == '_') {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", c)
		}
	}
	return escaped.String()
}
