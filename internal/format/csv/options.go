package csv

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/guess"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// options are those of read_csv.
type options struct {
	delimiters    string // those that the file may have
	quote, escape byte
	header        choice
	skip          int // negative if a title is to be found
	nulls, names  []string
	quotedNulls   []string // those of nulls that count in quotes too
	types         format.Option
	allText       bool
	storage       textio.Storage
	rules         guess.Rules
}

// A choice is a flag that may be left to the file.
type choice uint8

const (
	unsaid choice = iota
	yes
	no
)

// dumpedNull is how the dumps of PostgreSQL, MySQL and Hive write NULL.
const dumpedNull = `\N`

var aliases = map[string]string{"sep": "delim", "delimiter": "delim", "columns": "names"}

func readOptions(request format.Request) (*options, error) {
	o := &options{delimiters: usualDelimiters, quote: '"', skip: -1, rules: guess.Rules{Zone: request.Zone}}
	err := format.Setters{
		"delim": func(given format.Option) error {
			var delimiter byte
			err := setCharacter(&delimiter)(given)
			o.delimiters = string(delimiter)
			return err
		},
		"header": func(given format.Option) error {
			has, err := given.Bool()
			if o.header = no; has {
				o.header = yes
			}
			return err
		},
		"skip": func(given format.Option) (err error) {
			if o.skip, err = strconv.Atoi(strings.Join(given.Values, ",")); err != nil || o.skip < 0 {
				return given.Invalid("a number of lines")
			}
			return nil
		},
		"types": func(given format.Option) error {
			o.types = given
			return nil
		},
		"quote":             setCharacter(&o.quote),
		"escape":            setCharacter(&o.escape),
		"nullstr":           format.SetList(&o.nulls),
		"names":             format.SetList(&o.names),
		"all_varchar":       format.SetBool(&o.allText),
		"encoding":          o.storage.SetEncoding,
		"compression":       o.storage.SetCompression,
		"decimal_separator": o.rules.SetMark,
		"dateformat":        o.rules.AddLayout,
		"timestampformat":   o.rules.AddLayout,
	}.Apply(request.Options, aliases)
	if err != nil {
		return nil, err
	}
	if o.escape == none {
		o.escape = o.quote
	}
	if o.quote != none {
		if o.delimiters = strings.ReplaceAll(o.delimiters, string(o.quote), ""); o.delimiters == "" {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the delimiter and the quote must be different")
		}
	}
	if o.nulls == nil {
		o.nulls = []string{dumpedNull}
	} else {
		o.nulls = slices.DeleteFunc(slices.Clone(o.nulls), func(s string) bool { return s == "" })
		o.quotedNulls = o.nulls
	}
	return o, nil
}

// setCharacter takes one ASCII character, \t for a tab, or nothing for none.
func setCharacter(dst *byte) func(format.Option) error {
	return func(o format.Option) error {
		text, err := o.Text()
		switch {
		case err != nil:
			return err
		case text == "":
			*dst = none
		case text == `\t`:
			*dst = '\t'
		case len(text) > 1 || text[0] >= utf8.RuneSelf:
			return sqlerr.Unsupported("a %s that is not one ASCII character", o.Name)
		case isLineEnd(text[0]):
			return o.Invalid("other than a line end")
		default:
			*dst = text[0]
		}
		return nil
	}
}

// declaredTypes returns each column's type, which is Unknown if it is to be guessed.
func (o *options) declaredTypes(names []string) ([]types.Type, error) {
	declared := make([]types.Type, len(names))
	if o.allText {
		vector.Fill(declared, types.Of(types.Text))
	}
	for column, entry := range o.types.Values {
		var err *sqlerr.Error
		if colon := strings.LastIndexByte(entry, ':'); colon >= 0 {
			name := strings.TrimSpace(entry[:colon])
			if column, entry = format.IndexOfName(names, name), entry[colon+1:]; column < 0 {
				err = sqlerr.New(sqlerr.UndefinedColumn, "types names column %q, which the file does not have", name).Suggest(name, names)
			}
		} else if column >= len(names) {
			err = sqlerr.New(sqlerr.InvalidParameterValue, "types has %d entries, but the file has %d columns", len(o.types.Values), len(names))
		}
		if err != nil {
			return nil, err.At(o.types.Position - 1)
		}
		t, typeErr := guess.ParseType(entry)
		if typeErr != nil {
			return nil, sqlerr.From(typeErr).At(o.types.Position - 1)
		}
		declared[column] = t
	}
	return declared, nil
}
