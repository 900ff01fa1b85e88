package json

import (
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/format/guess"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// A column is how one key's values are read.
type column struct {
	// reading and kinds are those of the items, if the column is an array.
	reading guess.Reading
	kinds   kinds
	isArray bool
}

// exactColumn reads the text of any value with the input function of t.
func exactColumn(t types.Type, zone *time.Location) column {
	c := column{kinds: anyKind, isArray: t.ID == types.Array}
	if c.isArray {
		t = t.Element()
	}
	c.reading = guess.Exact(t, zone)
	return c
}

func (c *column) sqlType() types.Type {
	if c.isArray {
		return types.ArrayOf(c.reading.Type)
	}
	return c.reading.Type
}

func (c *column) misfit(value string) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type %s: %.100s", c.sqlType(), value)
}

// text returns what the reading takes for a value that is not null.
func (c *column) text(value string) (string, error) {
	kind, id := kindOf(value), c.reading.Type.ID
	switch {
	case kind&c.kinds == 0:
		return "", c.misfit(value)
	case kind != strs || id == types.JSON || id == types.JSONB:
		return value, nil
	}
	text := jsonb.Unquote(value)
	if len(text) < len(value)-len(`""`) && strings.IndexByte(text, 0) >= 0 {
		return "", sqlerr.New(sqlerr.UntranslatableCharacter, `\u0000 cannot be converted to text`)
	}
	if c.kinds == strs && id != types.Text && !mayBeMoment(text) {
		return "", c.misfit(value)
	}
	return text, nil
}

// appendArray appends the held form of a value that is not null.
func (c *column) appendArray(dst []byte, value string) ([]byte, error) {
	if kindOf(value) != arrays {
		return nil, c.misfit(value)
	}
	for item := range jsonb.Items(value) {
		element := types.Null
		if item != null {
			text, err := c.text(item)
			if err == nil {
				element, err = c.reading.Value(text)
			}
			if err != nil {
				return nil, err
			}
		}
		dst = types.AppendElement(dst, c.reading.Type, element)
	}
	return dst, nil
}
