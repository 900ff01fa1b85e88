package server

import (
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/tenondb/tenon/internal/testneeds"
)

func fromEnvironment(t *testing.T, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		testneeds.Absent(t, variable)
	}
	return os.Getenv(variable)
}

// drive runs a client's script, which checks its own answers, against a server that holds schema.sql.
func drive(t *testing.T, program string, args ...string) {
	const folder, password = "testdata/clients", "secret"
	t.Parallel()
	conn := start(t, Config{Password: password}).connect(t, "password="+password)
	schema, err := os.ReadFile(folder + "/schema.sql")
	must(t, err)
	run(t, conn, string(schema))
	script, c := exec.CommandContext(t.Context(), program, args...), conn.Config()
	script.Dir = folder
	script.Env = append(script.Environ(), "PGHOST="+c.Host, "PGPORT="+strconv.Itoa(int(c.Port)), "PGUSER="+c.User, "PGDATABASE="+c.Database, "PGPASSWORD="+password,
		"NODE_PATH="+os.Getenv("TENON_TEST_NODE_MODULES"))
	if out, err := script.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestPsycopg(t *testing.T) {
	drive(t, fromEnvironment(t, "TENON_TEST_PYTHON"), "psycopg_client.py")
}

func TestSQLAlchemyAndPandas(t *testing.T) {
	drive(t, fromEnvironment(t, "TENON_TEST_PYTHON"), "sqlalchemy_client.py")
}

func TestNodePostgres(t *testing.T) {
	fromEnvironment(t, "TENON_TEST_NODE_MODULES")
	drive(t, testneeds.Program(t, "node"), "node_client.cjs")
}

func TestJDBC(t *testing.T) {
	drive(t, testneeds.Program(t, "java"), "-cp", fromEnvironment(t, "TENON_TEST_JDBC"), "Metadata.java")
}
