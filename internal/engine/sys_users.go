package engine

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
)

func init() {
	defineSystemTable("sys.users", "name text, superuser bool, can_login bool, has_password bool", func(a *attempt, add addRow) {
		for _, u := range a.snapshot.Catalog.Users() {
			hasPassword := types.BoolValue(u.Password != "")
			hasPassword.Null = u.Name == catalog.Superuser
			add(textValue(u.Name), types.BoolValue(u.Superuser), types.BoolValue(!u.NoLogin), hasPassword)
		}
	})
	defineSystemTable("sys.grants", "grantee text, schema_name text, table_name text, privilege text", func(a *attempt, add addRow) {
		for _, g := range a.snapshot.Catalog.Grants() {
			add(textValue(g.User), textValue(g.On.Schema), textOrNull(g.On.Name), textValue([...]string{"", "SELECT", "ALL", "OWNER"}[g.Right]))
		}
	})
}

// userOID numbers the users as PostgreSQL's catalog shows them.
func (a *attempt) userOID(name string) int64 {
	const firstUser = 8000
	if name == catalog.Superuser {
		return expr.OwnerOID
	}
	return firstUser + int64(slices.IndexFunc(a.snapshot.Catalog.Users(), func(u catalog.User) bool { return u.Name == name }))
}

// UserName implements expr.Objects.
func (a *attempt) UserName(oid int64) string {
	for _, u := range a.snapshot.Catalog.Users() {
		if a.userOID(u.Name) == oid {
			return u.Name
		}
	}
	return ""
}

// Superuser implements expr.Objects.
func (a *attempt) Superuser(name string) (is, exists bool) {
	u, exists := a.snapshot.Catalog.User(name)
	return u.Superuser, exists
}
