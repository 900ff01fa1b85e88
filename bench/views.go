package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// viewKinds has a view of each kind, on facts f, dimensions d with ten facts each, and
// events e. The tables grow in time, among the same thousand users and hundred groups.
var viewKinds = []struct{ name, query string }{
	{"filter and projection", "SELECT id, v * 2 AS twice FROM f WHERE v % 3 > 0"},
	{"inner join", "SELECT f.id, f.v, d.name FROM f JOIN d ON f.d = d.id"},
	{"left join", "SELECT f.id, f.v, d.name FROM f LEFT JOIN d ON f.d = d.id"},
	{"right join", "SELECT f.id, f.v, d.name FROM f RIGHT JOIN d ON f.d = d.id"},
	{"full join", "SELECT f.id, f.v, d.name FROM f FULL JOIN d ON f.d = d.id"},
	{"semi join", "SELECT id, name FROM d WHERE EXISTS (SELECT FROM f WHERE f.d = d.id AND f.v % 10 = 0)"},
	{"anti join", "SELECT id, name FROM d WHERE NOT EXISTS (SELECT FROM f WHERE f.d = d.id AND f.v % 10 = 0)"},
	{"self-join", "SELECT a.id, b.v FROM f a JOIN f b ON a.d = b.id"},
	{"time-bounded join", "SELECT f.id, f.v, e.id AS event FROM f JOIN e ON e.who = f.who AND e.at BETWEEN f.at - interval '15 minutes' AND f.at"},
	{"UNION ALL", "SELECT id, v FROM f UNION ALL SELECT id, length(name) FROM d"},
	{"DISTINCT", "SELECT DISTINCT d, v % 3 AS third FROM f"},
	{"count, sum and avg", "SELECT who % 100 AS g, count(*), sum(v), avg(v) FROM f GROUP BY 1"},
	{"count(DISTINCT)", "SELECT who % 100 AS g, count(DISTINCT d) FROM f GROUP BY 1"},
	{"min and max", "SELECT who % 100 AS g, min(at), max(at) FROM f GROUP BY 1"},
}

func viewFacts(first, last, size int) string {
	return fmt.Sprintf(`SELECT i, i * 7919 %% %d, i * 104729 %% 1000, timestamptz '2026-01-01' + i * interval '1 second', i * 31 %% 9973
		FROM generate_series(%d::bigint, %d) i`, size/10, first, last)
}

func viewTables(size int) []string {
	return []string{
		"CREATE TABLE f (id int PRIMARY KEY, d int, who int, at timestamptz, v int)", "CREATE TABLE d (id int PRIMARY KEY, name text)",
		"CREATE TABLE e (id int PRIMARY KEY, who int, at timestamptz)",
		"INSERT INTO f " + viewFacts(0, size-1, size), "INSERT INTO e SELECT id, (who * 7 + id / 1000) % 1000, at FROM f",
		fmt.Sprintf("INSERT INTO d SELECT i, 'name ' || i FROM generate_series(0, %d) i", size/10-1),
	}
}

const changesPerRound = 300

// changing returns the entrant that commits one change after another: an insert, an update,
// the deletion of the oldest fact, and an upsert or deletion on the other side.
func changing(p *process, size int) entrant {
	return entrant{p.name, func(round int) ([][]string, time.Duration, error) {
		random := rand.New(rand.NewPCG(uint64(round), 0))
		var changes []string
		for step := round * changesPerRound / 5; len(changes) < changesPerRound; step++ {
			changes = append(changes, "INSERT INTO f "+viewFacts(size+step, size+step, size),
				fmt.Sprintf("UPDATE f SET v = v + 1, d = d / 2 WHERE id = %d", random.IntN(size)), fmt.Sprint("DELETE FROM f WHERE id = ", step),
				[]string{
					fmt.Sprintf("UPDATE d SET name = 'changed %d' WHERE id = %d", step, random.IntN(size/10)), fmt.Sprint("DELETE FROM d WHERE id = ", random.IntN(size/10)),
				}[step%2], fmt.Sprintf("UPDATE e SET who = %d WHERE id = %d", random.IntN(1000), random.IntN(size)))
		}
		elapsed, err := p.exec(changes)
		return nil, inMicroseconds(elapsed) / changesPerRound, err
	}}
}

// checkView compares the view v with its query.
func checkView(p *process, query string) error {
	rows, _, err := p.query(fmt.Sprintf("SELECT count(*) FROM ((TABLE v EXCEPT ALL (%s)) UNION ALL ((%[1]s) EXCEPT ALL TABLE v)) wrong", query))
	if err == nil && rows[0][0] != "0" {
		return fmt.Errorf("a view differs from its query in %s rows: %s", rows[0][0], query)
	}
	return err
}

// withTenons runs f on two new databases.
func (s *settings) withTenons(f func(field) error) error {
	return s.with(slices.Repeat(s.peers[:1], 2)).withStorage(func(stored *settings) error {
		_, err := stored.withField(f)
		return err
	})
}

// runViews times changes to tables under a view, with every commit synced.
func runViews(s *settings) error {
	small := int(s.scale * 200_000)
	sizes := []int{10 * small, small}
	table := s.newReport("One committed change under a view, µs", fmt.Sprint(sizes[0], " facts"), fmt.Sprint(sizes[1], " facts"))
	for _, kind := range viewKinds {
		if !s.wants(kind.name) {
			continue
		}
		if err := s.withTenons(func(both field) error {
			for i, p := range both {
				if _, err := p.exec(append(viewTables(sizes[i]), "CREATE MATERIALIZED VIEW v AS "+kind.query, "VACUUM")); err != nil {
					return err
				}
			}
			if err := table.run(kind.name, []entrant{changing(both[0], sizes[0]), changing(both[1], sizes[1])}); err != nil {
				return err
			}
			return checkView(both[1], kind.query)
		}); err != nil {
			return err
		}
	}
	table.summarise()
	return s.runFanOut()
}

// runFanOut gives each round a new dimension row and its facts, and then renames that row.
func (s *settings) runFanOut() error {
	const name = "one dimension row"
	if !s.wants(name) {
		return nil
	}
	n, query := int(s.scale*1_000_000), viewKinds[1].query
	insert := func(round int) string {
		return fmt.Sprintf("INSERT INTO f SELECT i, %d, i %% 1000, timestamptz '2026-01-01' + i * interval '1 second', i %% 9973 FROM generate_series(%d, %d) i", round, 100+round*n, 99+(round+1)*n)
	}
	return s.withTenons(func(both field) error {
		live, bare := both[0], both[1]
		if err := both.exec(viewTables(100)...); err != nil {
			return err
		}
		if _, _, err := live.query("CREATE MATERIALIZED VIEW v AS " + query); err != nil {
			return err
		}
		// Each starts with no compaction to wait for.
		timing := func(p *process, sql func(round int) string) entrant {
			return entrant{p.name, func(round int) ([][]string, time.Duration, error) {
				if err := both.exec("VACUUM"); err != nil {
					return nil, 0, err
				}
				return p.query(sql(round))
			}}
		}
		rename := func(round int) string { return fmt.Sprintf("UPDATE d SET name = 'renamed' WHERE id = %d", round) }
		r, err := s.measure(name, []entrant{timing(live, insert), timing(live, rename), timing(bare, insert)})
		if err != nil {
			return err
		}
		table := s.newReport(fmt.Sprintf("An update of %s that changes %d view rows, ms", name, n), "Update", "Inserting as many rows")
		table.add(result{name: "into the table under the view", times: [][]float64{r.times[1], r.times[0]}})
		table.add(result{name: "into the same table with no view", times: [][]float64{r.times[1], r.times[2]}})
		return checkView(live, query)
	})
}
