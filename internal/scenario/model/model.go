// Package model owns a scenario: its types and lines, how many of each a round
// has, and the shapes of the paths through them.
package model

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxRound is the most entities and links in a round.
	MaxRound = 10_000_000
	maxLines = 1000
	// maxName is PostgreSQL's limit, beyond which it would cut a table's name short.
	maxName = 63
)

// A Scenario is a graph of types. It does not change once parsed.
type Scenario struct {
	// Types and Lines are in breadth-first order, which is that of ids and messages.
	Types []*Type
	Lines []*Line
	Roots []*Type
}

// A Type is a kind of entity, and its table.
type Type struct {
	Name string
	// List is what a REST path calls several of them.
	List string
	// Index is its place in Scenario.Types.
	Index int
	// Count is how many a round has, and First how many entities come before them.
	Count, First int
	// Lines are those of which it is the parent.
	Lines []*Line
}

// A Line relates P parents to C children, and has a link table.
type Line struct {
	Parent, Child *Type
	P, C          int
	Table         string
	// Index is its place in Scenario.Lines.
	Index int
	// First is how many entities and links of a round come before its links.
	First int
}

// Links returns how many links a round has for the line.
func (l *Line) Links() int { return l.Parent.Count * l.C }

// Entities returns how many a round has.
func (s *Scenario) Entities() int { return s.Lines[0].First }

// Size returns how many entities and links a round has.
func (s *Scenario) Size() int {
	last := s.Lines[len(s.Lines)-1]
	return last.First + last.Links()
}

// Parse reads a scenario's CSV, and sizes a round with its root counts multiplied by scale.
func Parse(name string, data []byte, scale int) (*Scenario, error) {
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	reader.FieldsPerRecord, reader.TrimLeadingSpace, reader.LazyQuotes = -1, true, true
	p := parser{types: map[string]*Type{}, links: map[string]bool{}}
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if err := p.add(fields); err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
	}
	if len(p.lines) == 0 {
		return nil, fmt.Errorf("%s: there is no line of parent,child,parentWeight,childWeight", name)
	}
	s, err := arrange(p.lines, scale)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, t := range s.Types {
		// In a path, a table's exact name wins over a plural.
		if t.List = t.Name + "s"; p.types[t.List] != nil || p.links[t.List] {
			t.List = t.Name
		}
	}
	return s, nil
}

type parser struct {
	types map[string]*Type
	links map[string]bool
	lines []*Line
}

func (p *parser) add(fields []string) (err error) {
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	switch {
	case slices.Equal(fields, []string{""}):
		return nil
	case len(fields) != 4:
		return fmt.Errorf("expected parent,child,parentWeight,childWeight, as in A,B,1,2, but found %d fields", len(fields))
	case len(p.lines) == maxLines:
		return fmt.Errorf("a scenario has at most %d lines", maxLines)
	}
	l := &Line{Table: fields[0] + "_" + fields[1]}
	if l.Parent, err = p.typeNamed(fields[0]); err != nil {
		return err
	}
	if l.Child, err = p.typeNamed(fields[1]); err != nil {
		return err
	}
	if l.P, err = weight("parentWeight", fields[2]); err != nil {
		return err
	}
	if l.C, err = weight("childWeight", fields[3]); err != nil {
		return err
	}
	switch {
	case p.links[l.Table] || p.types[l.Table] != nil:
		return fmt.Errorf("this line's link table would be %q, which is the name of another line's or of a type", l.Table)
	case len(l.Table) > maxName:
		return fmt.Errorf("the link table's name %q is longer than %d bytes", l.Table, maxName)
	}
	p.links[l.Table] = true
	p.lines, l.Parent.Lines = append(p.lines, l), append(l.Parent.Lines, l)
	return nil
}

func (p *parser) typeNamed(name string) (*Type, error) {
	switch {
	case strings.Trim(name, ".") == "" || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return nil, fmt.Errorf("%q cannot name a type", name)
	case p.links[name]:
		return nil, fmt.Errorf("the type %q has the name of a link table", name)
	case p.types[name] == nil:
		p.types[name] = &Type{Name: name}
	}
	return p.types[name], nil
}

func weight(what, text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > MaxRound {
		return 0, fmt.Errorf("%s must be a whole number from 1 to %d, not %q", what, MaxRound, text)
	}
	return n, nil
}
