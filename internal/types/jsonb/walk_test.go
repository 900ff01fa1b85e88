package jsonb

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzMembers(f *testing.F) {
	f.Add(`{"a\\":"\\\"}","\"":["]\\\\",{"":""}] , "\u0061" : 1,"a":null }`)
	f.Add(` { } `)
	f.Fuzz(func(t *testing.T, text string) {
		var want map[string]json.RawMessage
		if !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		got := maps.Collect(Members(text))
		if !maps.EqualFunc(got, want, func(a string, b json.RawMessage) bool { return a == string(b) }) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
