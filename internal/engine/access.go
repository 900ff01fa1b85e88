package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// User finds a user by name, as of the latest commit.
func (db *Database) User(name string) (_ catalog.User, exists bool) {
	db.store.Refresh(context.Background()) // it may just have been made, or dropped
	return db.store.Current().Catalog.User(name)
}

// User returns the name under which the session runs.
func (s *Session) User() string { return s.user }

// IsSuperuser reports whether the session may do anything, such as read server files.
func (s *Session) IsSuperuser() bool {
	u, _ := s.db.User(s.user)
	return u.Superuser
}

// Right returns what the session may do with a relation or a schema. A right that
// has been revoked is gone at once, whatever the session's snapshot.
func (s *Session) Right(on catalog.Name) catalog.Right { return s.rightOf(s.user, on) }

func (s *Session) rightOf(user string, on catalog.Name) catalog.Right {
	latest, seen := s.db.store.Current().Catalog, s.state().Catalog
	if u, exists := latest.User(user); !exists {
		return catalog.NoRight
	} else if u.Superuser {
		return catalog.AllRights
	}
	right := seen.Right(user, on)
	// What the open transaction has made is not in the latest catalog yet.
	if right == catalog.OwnerRight || on.Name != "" && latest.Find(on) == nil {
		return right
	}
	return min(right, latest.Right(user, on))
}

// NeedSuperuser refuses an action to any other user.
func (s *Session) NeedSuperuser(action string) error {
	if s.IsSuperuser() {
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: only a superuser may %s", action)
}

func (s *Session) need(user string, right catalog.Right, on catalog.Name) error {
	switch {
	case s.rightOf(user, on) >= right:
		return nil
	case on.Name == "":
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for schema %s", on.Schema)
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for table %s", on.Name)
}

// A read is a relation that a statement reads, with the rights of the given user.
type read struct {
	user string
	name catalog.Name
}

// noteRead is told of each relation that the binder reads, and of the view that
// names it, if any. A temporary view has only its session's rights.
func (a *attempt) noteRead(r, view *catalog.Relation) {
	by := read{a.user, r.Name}
	if view != nil && !view.Temporary() {
		by.user = a.snapshot.Catalog.Owner(view.Name)
	}
	if by.user != catalog.Superuser && !slices.Contains(a.reads, by) {
		a.reads = append(a.reads, by)
	}
}

func (s *Session) checkReads(reads []read) error {
	for _, r := range reads {
		if err := s.need(r.user, catalog.SelectRight, r.name); err != nil {
			return err
		}
	}
	return nil
}

// checkKind refuses the statements that only a superuser may run.
func (s *Session) checkKind(tree *ast.Node) error {
	switch n := tree.Node.(type) {
	case *ast.Node_AlterRoleStmt:
		role, options := n.AlterRoleStmt.Role, n.AlterRoleStmt.Options
		own := role.Rolename == s.user || role.Roletype != ast.RoleSpecType_ROLESPEC_CSTRING
		if !own || len(options) != 1 || options[0].GetDefElem().Defname != "password" {
			return s.NeedSuperuser("change a role, other than its own password")
		}
	case *ast.Node_CreateRoleStmt, *ast.Node_DropRoleStmt:
		return s.NeedSuperuser("create and drop roles")
	case *ast.Node_CreateSubscriptionStmt, *ast.Node_AlterSubscriptionStmt, *ast.Node_DropSubscriptionStmt:
		return s.NeedSuperuser("create, alter and drop subscriptions")
	case *ast.Node_GrantStmt:
		return s.NeedSuperuser("grant and revoke")
	}
	return nil
}

// authorize checks a bound statement's rights. It makes the grants in a new catalog
// follow their relations.
func (a *attempt) authorize(statement bind.Statement, tree *ast.Node) error {
	if err := a.checkReads(a.reads); err != nil {
		return err
	}
	switch s := statement.(type) {
	case *bind.Explain:
		return a.authorize(s.Statement, tree)
	case *bind.CopyTo:
		if s.Path != "" {
			return a.NeedSuperuser("write server files")
		}
	case *bind.Vacuum:
		return a.authorizeVacuum(s)
	case *bind.Change:
		if s.Catalog != nil {
			if err := a.authorizeDefinitions(s, tree.GetViewStmt().GetReplace()); err != nil {
				return err
			}
		}
		if s.Write == nil {
			return nil
		}
		if name := (catalog.Name{Schema: s.Write.Table.Schema, Name: s.Write.Table.Name}); a.snapshot.Catalog.Find(name) != nil {
			return a.need(a.user, catalog.AllRights, name)
		}
	}
	return nil
}

func (a *attempt) authorizeVacuum(v *bind.Vacuum) error {
	if len(v.Tables) == 0 {
		return a.NeedSuperuser("vacuum all tables")
	}
	for _, r := range a.relations() {
		if r.Table != nil && slices.Contains(v.Tables, r.Table.ID) {
			if err := a.need(a.user, catalog.AllRights, r.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// authorizeDefinitions goes by what differs between the catalogs, and so covers
// every statement that defines anything.
func (a *attempt) authorizeDefinitions(change *bind.Change, replacesView bool) error {
	before, after := a.snapshot.Catalog, change.Catalog
	if !slices.Equal(before.Schemas(), after.Schemas()) {
		if err := a.NeedSuperuser("create and drop schemas"); err != nil {
			return err
		}
	}
	if !slices.Equal(before.Subscriptions(), after.Subscriptions()) {
		if err := a.NeedSuperuser("drop a subscription"); err != nil {
			return err
		}
	}
	var gone, added []catalog.Name
	for _, r := range before.All() {
		now := after.Find(r.Name)
		if now == nil {
			gone = append(gone, r.Name)
		}
		if follows := change.Renames && now != nil && r.View != nil; now != r && !follows {
			if err := a.need(a.user, catalog.AllRights, r.Name); err != nil {
				return err
			}
		}
	}
	grants := after.Grants()
	for _, r := range after.All() {
		old := before.Find(r.Name)
		if change.Renames && old != nil && r.View != nil {
			continue
		}
		if err := cmp.Or(a.authorizeReferences(old, r), a.authorizeLiveView(*after, old, r)); err != nil {
			return err
		}
		if old == nil {
			added = append(added, r.Name)
			if err := a.need(a.user, catalog.AllRights, catalog.Name{Schema: r.Name.Schema}); err != nil {
				return err
			}
		} else if r.View != nil && replacesView && old != r && before.Owner(r.Name) != a.user {
			// The new query would be read with the rights of the view's owner.
			if err := a.NeedSuperuser("replace another user's view"); err != nil {
				return err
			}
		}
	}
	if len(gone) == 1 && len(added) == 1 { // it was renamed
		for i := range grants {
			if grants[i].On == gone[0] {
				grants[i].On = added[0]
			}
		}
		added = nil
	}
	grants = slices.DeleteFunc(grants, func(g catalog.Grant) bool {
		return g.On.Name == "" && !after.HasSchema(g.On.Schema) || g.On.Name != "" && (after.Find(g.On) == nil || after.Find(g.On).Temporary())
	})
	for _, name := range added {
		if a.user != catalog.Superuser && !after.Find(name).Temporary() && !after.Find(name).Hidden() {
			grants = append(grants, catalog.Grant{User: a.user, On: name, Right: catalog.OwnerRight})
		}
	}
	*after = after.WithGrants(grants)
	return nil
}

// authorizeReferences guards the parents of new foreign keys, which these keep from
// being dropped. The old relation is nil if there was none.
func (a *attempt) authorizeReferences(old, now *catalog.Relation) error {
	if old == now || now.Table == nil {
		return nil
	}
	for _, key := range now.Table.ForeignKeys {
		had := old != nil && old.Table != nil && slices.ContainsFunc(old.Table.ForeignKeys, func(k catalog.ForeignKey) bool { return k.Parent == key.Parent })
		if !had && a.snapshot.Catalog.Find(key.Parent) != nil {
			if err := a.need(a.user, catalog.SelectRight, key.Parent); err != nil {
				return err
			}
		}
	}
	return nil
}
