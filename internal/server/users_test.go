package server

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestUsersAndGrantsOverThePort(t *testing.T) {
	s := start(t, Config{Password: "root"})
	admin := s.connect(t, "password=root")
	run(t, admin, `CREATE USER ann PASSWORD 'one'; CREATE USER bare; CREATE ROLE staff PASSWORD 'one';
		CREATE TABLE open AS SELECT 1 AS a; CREATE TABLE closed AS SELECT 2 AS a; GRANT SELECT ON open TO ann`)
	refused := func(more string) {
		t.Helper()
		_, err := pgx.Connect(t.Context(), s.dsn+more)
		wantCode(t, err, "28P01")
	}
	for _, more := range []string{"user=ann password=root", "user=bare password=one", "user=staff password=one", "password=one"} {
		refused(more)
	}
	ann := s.connect(t, "user=ann password=one")
	wantText(t, ann, "SELECT current_user || a FROM open", "ann1")
	for _, sql := range []string{
		"TABLE closed", "DELETE FROM open", "DROP TABLE open", "COPY closed TO STDOUT", "GRANT SELECT ON closed TO ann", "ALTER USER ann SUPERUSER",
	} {
		_, err := ann.Exec(t.Context(), sql)
		wantCode(t, err, "42501")
	}
	_, err := ann.PgConn().CopyFrom(t.Context(), strings.NewReader("3\n"), "COPY open FROM STDIN")
	wantCode(t, err, "42501")

	// A statement that is prepared, with its plan kept, loses the right with its user.
	read := func() error { return ann.QueryRow(t.Context(), "SELECT a FROM open WHERE a = $1", 1).Scan(new(int)) }
	for range 10 {
		must(t, read())
	}
	run(t, admin, "REVOKE SELECT ON open FROM ann")
	wantCode(t, read(), "42501")

	run(t, ann, "ALTER USER ann PASSWORD 'two'")
	refused("user=ann password=one")
	s.connect(t, "user=ann password=two")
	run(t, admin, "DROP USER ann")
	refused("user=ann password=two")
}
