package aggregate

import (
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// joinedText builds one text for each group.
type joinedText struct {
	account     *memory.Account
	open, close string
	add         func(text []byte, first bool, args []*vector.Vector, row int) ([]byte, error)
	texts       [][]byte // nil until a group's first row
}

func (s *joinedText) grow(n int) {
	room := cap(s.texts)
	s.texts = append(s.texts, make([][]byte, n-len(s.texts))...)
	s.account.Add(int64(cap(s.texts)-room) * 24)
}

func (s *joinedText) update(groups []int32, args []*vector.Vector) (err error) {
	grown := 0
	for row, group := range groups {
		text := s.texts[group]
		first := text == nil
		if grown -= cap(text); first {
			text = []byte(s.open)
		}
		if s.texts[group], err = s.add(text, first, args, row); err != nil {
			return err
		}
		grown += cap(s.texts[group])
	}
	s.account.Add(int64(grown))
	return nil
}

func (s *joinedText) read(dst *vector.Vector, t types.Type, groups []int32) error {
	dst.Reset(t, len(groups))
	for i, group := range groups {
		dst.Strings()[i] = memory.String(s.texts[group]) + s.close
	}
	return nil
}

func addDelimited(text []byte, first bool, args []*vector.Vector, row int) ([]byte, error) {
	if delimiter := args[1].Value(row); !first && !delimiter.Null {
		text = append(text, delimiter.Str...)
	}
	return append(text, args[0].Strings()[row]...), nil
}

func addJSONElement(text []byte, first bool, args []*vector.Vector, row int) ([]byte, error) {
	if !first {
		text = append(text, ", "...)
	}
	if value := args[0].Value(row); !value.Null {
		return append(text, value.Str...), nil
	}
	return append(text, "null"...), nil
}

func addJSONField(text []byte, first bool, args []*vector.Vector, row int) ([]byte, error) {
	name := args[0].Value(row)
	if name.Null {
		return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
	}
	if !first {
		text = append(text, ", "...)
	}
	text = append(types.AppendJSON(text, types.Of(types.Text), name, nil), " : "...)
	return addJSONElement(text, true, args[1:], row)
}
