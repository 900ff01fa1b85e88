package json

import (
	"github.com/tenondb/tenon/internal/format/guess"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// kinds is a set of jsonb.Kind.
type kinds uint8

const (
	strs     kinds = 1 << jsonb.String
	numbers  kinds = 1 << jsonb.Number
	booleans kinds = 1 << jsonb.Boolean
	arrays   kinds = 1 << jsonb.Array
	anyKind        = ^kinds(0)
)

func kindOf(value string) kinds { return 1 << jsonb.KindOf(value) }

const null = "null"

// A shape is the evidence of one key's values.
type shape struct {
	kinds, itemKinds kinds
	// scalars covers both the values and the items of arrays. If a key has both, it is jsonb.
	scalars guess.Column
}

func (s *shape) observe(rules *guess.Rules, value string) {
	if value == null {
		return
	}
	kind := kindOf(value)
	if s.kinds |= kind; kind != arrays {
		s.observeScalar(rules, kind, value)
		return
	}
	for item := range jsonb.Items(value) {
		if item != null {
			s.itemKinds |= kindOf(item)
			s.observeScalar(rules, kindOf(item), item)
		}
	}
}

func (s *shape) observeScalar(rules *guess.Rules, kind kinds, value string) {
	switch {
	case s.scalars.IsText():
	case kind == strs:
		s.scalars.OnlyMoments()
		if text := jsonb.Unquote(value); mayBeMoment(text) {
			s.scalars.Observe(rules, text)
		} else {
			s.scalars.SetText()
		}
	case kind == numbers || kind == booleans:
		s.scalars.Observe(rules, value)
	}
}

// mayBeMoment is false where CSV's rules would drop spaces, or see NULL.
func mayBeMoment(text string) bool { return text != "" && text[0] > ' ' && text[len(text)-1] > ' ' }

func (s *shape) merge(o *shape) {
	s.kinds, s.itemKinds = s.kinds|o.kinds, s.itemKinds|o.itemKinds
	s.scalars.Merge(&o.scalars)
}

// decide returns how to read the key. JSON's spellings leave no doubt.
func (s *shape) decide(rules *guess.Rules) column {
	kind := s.kinds
	if kind == arrays {
		kind = s.itemKinds
	}
	reading, _ := s.scalars.Decide(rules, guess.Marks{}, types.Type{})
	scalar := kind == 0 || kind == strs || kind == booleans || kind == numbers && !reading.Type.IsText()
	if !scalar {
		return exactColumn(types.Of(types.JSONB), rules.Zone)
	}
	return column{reading: reading, kinds: kind, isArray: s.kinds == arrays}
}
