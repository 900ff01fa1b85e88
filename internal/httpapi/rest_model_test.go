package httpapi

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const modelIDs = 5

// A model is entities and links in plain maps. Types are single letters.
type model struct {
	links    []string // such as "A_B", in order of name
	entities map[modelEntity]string
	linked   map[modelLink]bool
}

type modelEntity struct {
	kind string
	id   int
}

type modelLink struct {
	table    string
	from, to int
}

// A crossing is a link table, taken in one direction.
type crossing struct {
	table    string
	backward bool
}

func (c crossing) target() string {
	if c.backward {
		return c.table[:1]
	}
	return c.table[2:]
}

func (m *model) crossings(kind string) (all []crossing) {
	for _, table := range m.links {
		for _, c := range []crossing{{table, false}, {table, true}} {
			if (crossing{table, !c.backward}).target() == kind {
				all = append(all, c)
			}
		}
	}
	return all
}

// name returns what a path calls a crossing, and what its list is called.
func (m *model) name(c crossing) (one, many string) {
	if c.backward && slices.Contains(m.links, c.table[2:]+"_"+c.table[:1]) {
		long := c.target() + "_back_via_" + c.table
		return long, long
	}
	return c.target(), c.target() + "s"
}

func (m *model) related(from modelEntity, c crossing) (found []modelEntity) {
	for id := range modelIDs {
		link, to := modelLink{c.table, from.id, id}, modelEntity{c.target(), id}
		if c.backward {
			link.from, link.to = link.to, link.from
		}
		if m.linked[link] && m.entities[to] != "" {
			found = append(found, to)
		}
	}
	return found
}

func (m *model) object(e modelEntity, by crossing, depth int) string {
	text := fmt.Sprintf(`{"id":%d,"content":%q`, e.id, m.entities[e])
	for _, c := range m.crossings(e.kind) {
		if _, many := m.name(c); depth > 0 && c != (crossing{by.table, !by.backward}) {
			text += fmt.Sprintf(",%q:%s", many, m.array(m.related(e, c), c, depth-1))
		}
	}
	return text + "}"
}

func (m *model) array(entities []modelEntity, by crossing, depth int) string {
	var objects []string
	for _, e := range entities {
		objects = append(objects, m.object(e, by, depth))
	}
	return "[" + strings.Join(objects, ",") + "]"
}

// change makes a random write, and returns its SQL. Deletes do not cascade.
func (m *model) change(random *rand.Rand) string {
	e := modelEntity{string("ABC"[random.IntN(3)]), random.IntN(modelIDs)}
	link := modelLink{m.links[random.IntN(len(m.links))], random.IntN(modelIDs), random.IntN(modelIDs)}
	switch n := random.IntN(10); {
	case n < 4:
		m.entities[e] = fmt.Sprint("v", random.IntN(1000))
		return fmt.Sprintf(`UPSERT INTO "%s" VALUES (%d, '%s')`, e.kind, e.id, m.entities[e])
	case n < 5:
		delete(m.entities, e)
		return fmt.Sprintf(`DELETE FROM "%s" WHERE id = %d`, e.kind, e.id)
	case n < 8:
		m.linked[link] = true
		return fmt.Sprintf(`INSERT INTO "%s" VALUES (%d, %d) ON CONFLICT DO NOTHING`, link.table, link.from, link.to)
	}
	delete(m.linked, link)
	return fmt.Sprintf(`DELETE FROM "%s" WHERE id = %d AND "fkId" = %d`, link.table, link.from, link.to)
}

// check asks for a random path, and returns whether it was whole.
func (m *model) check(s site, random *rand.Rand) (whole bool) {
	kind, depth := string("ABC"[random.IntN(3)]), random.IntN(4)
	var rows []modelEntity
	for id := range modelIDs {
		if e := (modelEntity{kind, id}); m.entities[e] != "" {
			rows = append(rows, e)
		}
	}
	path, one, many, by, whole := "", kind, kind+"s", crossing{}, true
	for random.IntN(4) > 0 {
		at := modelEntity{kind, random.IntN(modelIDs)}
		if len(rows) > 0 && random.IntN(4) > 0 {
			at = rows[random.IntN(len(rows))]
		}
		path, whole = fmt.Sprintf("%s%s/%d/", path, one, at.id), whole && slices.Contains(rows, at)
		next := m.crossings(kind)
		if len(next) == 0 || random.IntN(3) == 0 {
			if path = fmt.Sprint(path, "?depth=", depth); whole {
				s.wantBody(path, m.object(at, by, depth))
			} else {
				s.wantRefusal(path, 404, "no row")
			}
			return whole
		}
		by = next[random.IntN(len(next))]
		kind, rows = by.target(), m.related(at, by)
		one, many = m.name(by)
	}
	if path = fmt.Sprintf("%s%s?depth=%d&limit=%d", path, many, depth, 1+random.IntN(4)); !whole {
		s.wantRefusal(path, 404, "no row")
	} else if got, _ := s.allPages(path); got != m.array(rows, by, depth) {
		s.Errorf("%s\n got %s\nwant %s", path, got, m.array(rows, by, depth))
	}
	return whole
}

func TestRESTAgreesWithAModel(t *testing.T) {
	for seed, links := range []string{"A_B B_C", "A_B B_A", "A_A A_B", "A_B A_C B_C", "A_B B_A C_C"} {
		t.Run(links, func(t *testing.T) {
			s, random := start(t, ""), rand.New(rand.NewPCG(uint64(seed), 1))
			m := &model{links: strings.Fields(links), entities: map[modelEntity]string{}, linked: map[modelLink]bool{}}
			s.exec(linkedTables("A", "B", "C") + linkedTables(m.links...))
			outcomes := map[bool]int{}
			for range 8 {
				for range 25 {
					s.exec(m.change(random))
				}
				for range 15 {
					outcomes[m.check(s, random)]++
				}
			}
			if outcomes[true] < 30 || outcomes[false] < 5 {
				t.Errorf("too few paths were whole, or too few broken: %v", outcomes)
			}
		})
	}
}
