package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/csv"
	"github.com/tenondb/tenon/internal/format/postgres"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// entries are what a poll finds. One with a NULL is left out, and of two with one key the later counts.
type entries struct {
	byKey   map[string]string
	account *memory.Account
}

func (e *entries) add(key, value string) error {
	const entryBytes = 128
	e.byKey[strings.Clone(key)] = strings.Clone(value)
	e.account.Add(int64(2*len(key) + len(value) + entryBytes))
	return cmp.Or(types.CheckText(key), types.CheckText(value), e.account.Err())
}

func (e *entries) read(ctx context.Context, s *catalog.Subscription) error {
	p := s.Poll
	if p.Table != "" {
		return postgres.Reading.With(ctx, s.Connection, func(c *postgres.Conn) error { return c.Pairs(ctx, p.Table, p.Key, p.Value, p.Filter, e.add) })
	}
	file, err := polledFile(ctx, p)
	if err != nil {
		return err
	}
	if p.Format == catalog.PolledRecords {
		return e.readRecords(ctx, file, p)
	}
	return e.readObjects(ctx, file, p)
}

func (e *entries) readRecords(ctx context.Context, file format.File, p *catalog.Poll) error {
	request := format.Request{Found: []format.File{file}, Options: format.OptionsOf(p.Options), Thorough: true, Threads: 1}
	table, err := csv.Open(ctx, request, textio.UsualSizes)
	if err != nil {
		return err
	}
	fields := []int{0, 1}
	for i, name := range []string{p.Key, p.Value} {
		if name != "" {
			fields[i] = slices.IndexFunc(table.Fields(), func(f format.Field) bool { return f.Name == name })
		}
		if fields[i] < 0 || fields[i] >= len(table.Fields()) {
			return sqlerr.New(sqlerr.UndefinedColumn, "%q has no column %s", file.Path, cmp.Or(name, "for the values"))
		}
	}
	scan, err := table.Scan(ctx, format.ScanOptions{Fields: slices.Compact(fields)})
	if err != nil {
		return err
	}
	defer func() { _ = scan.Close() }() // it only reads
	for rows := scan.NewReader(); ; {
		if morsel, err := rows.Claim(); morsel < 0 || err != nil {
			return err
		}
		if err := e.addRows(rows); err != nil {
			return err
		}
	}
}

// addRows adds a morsel whose first column has the keys, and its last the values.
func (e *entries) addRows(rows vector.Reader) error {
	for {
		b, err := rows.Next()
		for row := 0; err == nil && b != nil && row < b.Len; row++ {
			if key, value := b.Columns[0].Value(row), b.Columns[len(b.Columns)-1].Value(row); !key.Null && !value.Null {
				err = e.add(key.Str, value.Str)
			}
		}
		if b == nil || err != nil {
			return err
		}
	}
}

func (e *entries) readObjects(ctx context.Context, file format.File, p *catalog.Poll) error {
	text, err := textio.Open(ctx, file, textio.Storage{})
	if err != nil {
		return err
	}
	whole, err := text.Head(1<<20, func(*textio.Chunk) bool { return false })
	if err != nil {
		return err
	}
	for objects, number := json.NewDecoder(strings.NewReader(whole.Text)), 1; ; number++ {
		var members map[string]json.RawMessage
		err := objects.Decode(&members)
		if err == io.EOF {
			return nil
		}
		if err == nil {
			err = e.addObject(members, p)
		}
		if err != nil {
			return sqlerr.New(sqlerr.DataException, "%q, object %d: %v", file.Path, number, err)
		}
	}
}

func (e *entries) addObject(members map[string]json.RawMessage, p *catalog.Poll) error {
	if p.Format == catalog.PolledObjects {
		key, has := jsonText(members[p.Key])
		if !has {
			return fmt.Errorf("it has no field %q", p.Key)
		}
		members = map[string]json.RawMessage{key: members[p.Value]}
	}
	for key, member := range members {
		if value, has := jsonText(member); has {
			if err := e.add(key, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// jsonText returns a string's text, and any other value as it is written.
func jsonText(value json.RawMessage) (text string, has bool) {
	if json.Unmarshal(value, &text) != nil {
		text = string(value)
	}
	return text, value != nil && string(value) != "null"
}
