package main

import (
	"context"
	"fmt"
	"strconv"
	"time"
)

const (
	pageRows = 100
	// pagesPerRound are asked for one after another, as one alone is too quick to time.
	pagesPerRound = 500
	// groupRows share one value of the key's first column.
	groupRows = 1000
)

// A pagedQuery reads events, whose key is (a, b DESC).
type pagedQuery struct{ name, columns, joins string }

var pagedQueries = []pagedQuery{
	{"table", "e.a, e.b, e.amount, e.note", ""},
	{"join", "e.a, e.b, e.amount, u.name, k.name", " JOIN people u ON u.id = e.person JOIN kinds k ON k.id = e.kind"},
}

const keyOrder = " ORDER BY e.a, e.b DESC LIMIT 100"

func (q pagedQuery) from() string { return "SELECT " + q.columns + " FROM events e" + q.joins }

func (q pagedQuery) first() string { return q.from() + keyOrder }

func (q pagedQuery) byKeyOffset() string {
	return q.from() + " LIMIT 100 OFFSET (e.a, e.b) = ($1, $2)"
}

// No row comparison can follow a key of mixed directions. So PostgreSQL either seeks
// twice, as in byKeyset, or reads from the start of the first column's value, as in byFilter.
func (q pagedQuery) byKeyset() string {
	return fmt.Sprintf("(%s WHERE e.a = $1 AND e.b < $2%s) UNION ALL (%[1]s WHERE e.a > $1%[2]s) ORDER BY a, b DESC LIMIT 100", q.from(), keyOrder)
}

func (q pagedQuery) byFilter() string {
	return q.from() + " WHERE e.a >= $1 AND (e.a > $1 OR e.b < $2)" + keyOrder
}

func (s *settings) events() int { return int(10_000*s.scale) * groupRows }

func (s *settings) eventTables(key string) []string {
	return []string{
		"CREATE TABLE people AS SELECT n AS id, 'person ' || n AS name FROM generate_series(0, 99999) n",
		"CREATE TABLE kinds AS SELECT n AS id, 'kind ' || n AS name FROM generate_series(0, 999) n",
		"ALTER TABLE people ADD PRIMARY KEY (id)", "ALTER TABLE kinds ADD PRIMARY KEY (id)",
		`CREATE TABLE events (a int NOT NULL, b int NOT NULL, person int REFERENCES people NOT ENFORCED, kind int REFERENCES kinds NOT ENFORCED,
			amount int, note text)`,
		fmt.Sprintf(`INSERT INTO events SELECT n / %d, %[1]d - n %% %[1]d, n * 7919 %% 100000, n * 31 %% 1000, n %% 1009, 'note ' || n %% 100000
			FROM generate_series(0::bigint, %d) n`, groupRows, s.events()-1),
		key,
	}
}

// keyBefore returns the key of the row before the one with a number, counted from 0.
func keyBefore(row int) []any { return []any{(row - 1) / groupRows, groupRows - (row-1)%groupRows} }

// paging answers with the last of its pages, and the time of one. The pages differ
// unless start is constant; without it, the query takes no key.
func paging(c *client, sql string, start func(page int) int) entrant {
	key := func(page int) []any {
		if start == nil {
			return nil
		}
		return keyBefore(start(page))
	}
	return entrant{c.name, func(run int) ([][]string, time.Duration, error) {
		var d digest
		begun := time.Now()
		for page := range pagesPerRound {
			if err := c.each(context.Background(), d.add, sql, key(run*pagesPerRound+page)...); err != nil {
				return nil, 0, err
			}
		}
		elapsed := time.Since(begun) / pagesPerRound
		if d.rows != pagesPerRound*pageRows {
			return nil, 0, fmt.Errorf("%s gave %d rows in %d pages of %s", c.name, d.rows, pagesPerRound, sql)
		}
		rows, err := c.ask(sql, key(run)...)
		return append(rows, d.answer()...), inMicroseconds(elapsed), err
	}}
}

// checkedBy holds an entrant's first page to PostgreSQL's, and answers nothing, so
// that it can be timed against one that reads another page.
func checkedBy(postgres *client, e entrant, sql string, args ...any) entrant {
	return entrant{e.name, func(run int) ([][]string, time.Duration, error) {
		rows, elapsed, err := e.answer(run)
		if err != nil {
			return nil, 0, err
		}
		want, err := postgres.ask(sql, args...)
		if err != nil {
			return nil, 0, err
		}
		return nil, elapsed, agree(rows[:pageRows], want)
	}}
}

// runPaging times pages by key offset, over PostgreSQL's protocol.
func runPaging(s *settings) error {
	return s.withServers(func(tenon, postgres *client) error {
		if err := tenon.fill(s.eventTables("ALTER TABLE events ADD PRIMARY KEY (a, b DESC)")...); err != nil {
			return err
		}
		if err := postgres.fill(s.eventTables("CREATE UNIQUE INDEX ON events (a, b DESC)")...); err != nil {
			return err
		}
		last, middle := s.events()-pageRows, s.events()/2
		at := func(row int) func(int) int { return func(int) int { return row } }
		anywhere := func(page int) int { return 1 + page*1_000_003%last }
		for _, part := range []struct {
			name, title string
			columns     []string
			runs        int // at most
			entrants    func(q pagedQuery) []entrant
		}{
			{"Last page", "The last page against the first", []string{"Last", "First"}, s.runs, func(q pagedQuery) []entrant {
				return []entrant{
					checkedBy(postgres, paging(tenon, q.byKeyOffset(), at(last)), q.byKeyset(), keyBefore(last)...),
					checkedBy(postgres, paging(tenon, q.first(), nil), q.first()),
				}
			}},
			{"Any page", "A key offset against the faster keyset query", []string{tenon.name, "PostgreSQL, two seeks", "PostgreSQL, filter"}, s.runs, func(q pagedQuery) []entrant {
				return []entrant{paging(tenon, q.byKeyOffset(), anywhere), paging(postgres, q.byKeyset(), anywhere), paging(postgres, q.byFilter(), anywhere)}
			}},
			{"Middle page", "A numeric OFFSET against a key offset", []string{postgres.name, tenon.name}, 2, func(q pagedQuery) []entrant {
				return []entrant{counting(postgres, q, middle), withoutDigest(paging(tenon, q.byKeyOffset(), at(middle)))}
			}},
		} {
			table := s.atMost(part.runs).newReport(fmt.Sprintf("%s, %d rows, µs a page", part.title, s.events()), part.columns...)
			for _, q := range pagedQueries {
				if err := table.run(part.name+", "+q.name, part.entrants(q)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// counting reads one page by its number of rows from the start.
func counting(c *client, q pagedQuery, row int) entrant {
	return entrant{c.name, func(int) ([][]string, time.Duration, error) {
		begun := time.Now()
		rows, err := c.ask(q.first() + " OFFSET " + strconv.Itoa(row))
		return rows, inMicroseconds(time.Since(begun)), err
	}}
}

func withoutDigest(e entrant) entrant {
	return entrant{e.name, func(run int) ([][]string, time.Duration, error) {
		rows, elapsed, err := e.answer(run)
		return rows[:min(len(rows), pageRows)], elapsed, err
	}}
}
