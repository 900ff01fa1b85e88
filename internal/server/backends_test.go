package server

import (
	"fmt"
	"testing"
	"time"
)

func TestOneConnectionStopsAnother(t *testing.T) {
	s := start(t, Config{})
	root := s.connect(t, "")
	run(t, root, "CREATE USER ann; CREATE USER bo")
	ann, bo := s.connect(t, "user=ann application_name=charts"), s.connect(t, "user=bo")
	pid := fmt.Sprint(ann.PgConn().PID())
	wantText(t, ann, "SELECT pg_backend_pid()::text", pid)
	wantText(t, bo, "SELECT string_agg(usename || ' ' || state, ',') FROM pg_stat_activity", "bo active")
	_, err := bo.Exec(t.Context(), "SELECT pg_terminate_backend("+pid+")")
	wantCode(t, err, "42501")
	wantText(t, bo, "SELECT pg_cancel_backend(-1)::text", "false")
	run(t, ann, "BEGIN")
	wantText(t, root, "SELECT concat_ws(',', application_name, state, query) FROM pg_stat_activity WHERE usename = 'ann'", "charts,idle in transaction,BEGIN")
	run(t, ann, "COMMIT")

	await := func(condition string) {
		for met := false; !met; time.Sleep(time.Millisecond) {
			if err := root.QueryRow(t.Context(), "SELECT "+condition).Scan(&met); err != nil {
				t.Fatal(err)
			}
		}
	}
	stopWith := func(sql, code string) {
		ended := make(chan error)
		go func() {
			_, err := ann.Exec(t.Context(), "SELECT count(*) FROM generate_series(1, 1000000000000) n WHERE n % 7 = 9")
			ended <- err
		}()
		await("EXISTS (SELECT FROM pg_stat_activity WHERE state = 'active' AND usename = 'ann')")
		run(t, root, sql)
		wantCode(t, <-ended, code)
	}
	stopWith("SELECT pg_cancel_backend("+pid+")", "57014")
	// As Superset 6.1.0 sends it, when a query in SQL Lab is stopped.
	stopWith("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid='"+pid+"'", "57P01")
	await("array_agg(usename ORDER BY usename) = '{bo,tenon}' FROM pg_stat_activity")
}
