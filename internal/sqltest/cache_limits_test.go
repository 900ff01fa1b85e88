package sqltest

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenondb/tenon/internal/engine"
)

func TestSlotsOfDeletedKeysDoNotPileUp(t *testing.T) {
	session := engine.New(engine.Options{}).NewSession()
	mustRun(t, session, "CREATE TABLE job (id text PRIMARY KEY); CREATE TABLE step (job text REFERENCES job); SET join_strategy = link")
	for round := range 20 {
		mustRun(t, session, fmt.Sprintf(`DELETE FROM step; DELETE FROM job; VACUUM;
			INSERT INTO job SELECT '%d/' || i FROM generate_series(1, 5000) i; INSERT INTO step TABLE job`, round))
		expectRows(t, session, "SELECT count(*) FROM step JOIN job ON job = id", "5000")
		expectRows(t, session, "SELECT slots FROM sys.links WHERE slots > 40000")
	}
}

func TestATableThatReadsTheClockIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		session := engine.New(engine.Options{Threads: 1}).NewSession()
		mustRun(t, session, `CREATE TABLE due AS SELECT 'today' AS one, ARRAY['today'] AS many;
			CREATE TABLE days AS SELECT day, ARRAY[day]::text AS list FROM (SELECT date '2000-01-01' + i AS day FROM generate_series(0, 99) i) d;
			SET TimeZone = 'UTC'; SET join_strategy = hash`)
		for _, today := range []string{"2000-01-01", "2000-01-02"} {
			expectRows(t, session, "SELECT day FROM days JOIN due ON day = one::date", today)
			expectRows(t, session, "SELECT day FROM days JOIN due ON list = many::date[]::text", today)
			time.Sleep(24 * time.Hour)
		}
	})
}

func TestAKeptTableHandsItsKeysToABitmapIndex(t *testing.T) {
	session := engine.New(engine.Options{}).NewSession()
	mustRun(t, session, `CREATE TABLE part (id int PRIMARY KEY, kind int); INSERT INTO part SELECT i, CASE WHEN i IN (61, 65, 69) THEN 1 ELSE 0 END FROM generate_series(0, 4999) i;
		CREATE TABLE sale (part int REFERENCES part); INSERT INTO sale SELECT i * 7 % 5000 FROM generate_series(1, 100000) i;
		CREATE INDEX by_part ON sale USING bitmap (part)`)
	const query = "SELECT count(*), sum(part), max(kind) FROM sale JOIN part ON part = id WHERE kind = 1"
	for range 3 {
		expectRows(t, session, query, "60\t3900\t1")
	}
	expectPlan(t, session, query, `(?s)rows in slot order.*bitmap index: by_part`)
}
