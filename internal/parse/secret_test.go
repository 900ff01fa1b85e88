package parse

import "testing"

func TestMayHoldPassword(t *testing.T) {
	for sql, want := range map[string]bool{
		"create user ann\npassword 'x'": true, "BEGIN; ALTER SUBSCRIPTION s CONNECTION 'kafka://u:p@h'": true,
		"CREATE SUBSCRIPTION s CONNECTION 'host=h password=p'": true, "SELECT * FROM read_postgres('postgres://u:p@h', 't')": true,
		"SELECT password FROM users": false, "ALTER SUBSCRIPTION s DISABLE": false,
	} {
		if MayHoldPassword(sql) != want {
			t.Errorf("%s: want %t", sql, want)
		}
	}
}
