package model

import (
	"fmt"
	"strings"
	"testing"
)

func parse(lines string) (*Scenario, error) {
	return Parse("s", []byte(strings.ReplaceAll(lines, " ", "\r\n")), 1)
}

func TestCounts(t *testing.T) {
	for lines, want := range map[string]string{
		"A,B,1,5":                         "A1 B5",
		"A,B,3,1 A,C,1,5":                 "A3 B1 C15",
		"A,B,1,2 B,A,2,1":                 "A1 B2",
		"A,B,1,2 B,A,2,1 A,C,3,1 C,A,1,3": "A3 B6 C1",
		"A,B,1,2 A,C,1,3 B,D,1,2 B,E,1,3 D,F,1,2 D,G,1,3": "A1 B2 C3 D4 E6 F8 G12",
		"A,B,2,3":                  "A2 B3",
		"A,B,2,2":                  "A2 B2",
		"A,A,2,5":                  "A6",
		"A,B,1,2 B,C,3,1":          "A3 B6 C2",
		"A,B,1,1 C,D,1,2 A,C,1,1":  "A1 B1 C1 D2",
		"A,B,1,2  X,B,3,5 X,Y,1,1": "A3 B6 X3 Y3",
	} {
		s, err := parse(lines)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, kind := range s.Types {
			got = append(got, fmt.Sprint(kind.Name, kind.Count))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", lines, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for lines, want := range map[string]string{
		"":                                 "there is no line",
		"A,B,1,2  A,C,1":                   "s:3: expected parent,child",
		"A,B,0,2":                          "s:1: parentWeight must be",
		"A,,1,2":                           "cannot name a type",
		"A,B,1,2 A,B,1,3":                  "s:2: this line's link table",
		"A,B,1,2 A,A_B,1,3":                "has the name of a link table",
		"A,B,1,9999 B,C,1,9999":            "a round would have more",
		strings.Repeat("A", 62) + ",B,1,1": "longer than 63 bytes",
	} {
		if _, err := parse(lines); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", lines, err, want)
		}
	}
}

func TestShapesUseEachLineOnce(t *testing.T) {
	s, _ := parse("A,B,1,2 B,A,2,1 A,A,1,1")
	shapes, err := s.Shapes(99)
	var got []string
	for _, shape := range shapes {
		name := ""
		for _, kind := range shape.Types {
			name += kind.Name
		}
		got = append(got, name)
	}
	if want := "A AB AA ABA AAB ABAA AABA"; err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("A,B,2,3\nB,A,3,1\nX,X,1,4")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse("s", []byte(text), 1)
		if err != nil {
			return
		}
		for _, l := range s.Lines {
			if l.Parent.Count%l.P != 0 || l.Child.Count < l.C {
				t.Errorf("%s has %d parents and %d children", l.Table, l.Parent.Count, l.Child.Count)
			}
		}
	})
}
