package bind

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/password"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func withCatalog(c catalog.Catalog, tag string) *Change { return &Change{Catalog: &c, Tag: tag} }

func (b *binder) createUser(n *ast.CreateRoleStmt) (Statement, error) {
	if _, exists := b.Catalog.User(n.Role); exists {
		return nil, sqlerr.New(sqlerr.DuplicateObject, `role "%s" already exists`, n.Role)
	}
	if n.Role == catalog.Everyone || strings.HasPrefix(n.Role, "pg_") || strings.Contains(n.Role, ":") {
		return nil, sqlerr.New(sqlerr.ReservedName, `role name "%s" is reserved`, n.Role).WithHint("A name may not start with pg_, or hold a colon, which HTTP could not send.")
	}
	u, err := withOptions(catalog.User{Name: n.Role, NoLogin: n.StmtType != ast.RoleStmtType_ROLESTMT_USER}, n.Options)
	return withCatalog(b.Catalog.WithUser(u), "CREATE ROLE"), err
}

func (b *binder) alterUser(n *ast.AlterRoleStmt) (Statement, error) {
	u, err := b.changeableUser(n.Role)
	if err == nil {
		u, err = withOptions(u, n.Options)
	}
	return withCatalog(b.Catalog.WithUser(u).WithGrants(b.Catalog.Grants()), "ALTER ROLE"), err
}

func withOptions(u catalog.User, options []*ast.Node) (_ catalog.User, err error) {
	for _, node := range options {
		switch option := node.GetDefElem(); option.Defname {
		case "password":
			if u.Password = option.Arg.GetString_().GetSval(); u.Password != "" {
				u.Password, err = password.Hash(u.Password)
			}
		case "superuser":
			u.Superuser = option.Arg.GetBoolean().GetBoolval()
		case "canlogin":
			u.NoLogin = !option.Arg.GetBoolean().GetBoolval()
		default:
			return u, sqlerr.Unsupported("this option of a role").At(int(option.Location)).WithHint("There are PASSWORD, SUPERUSER and LOGIN.")
		}
	}
	return u, err
}

func (b *binder) user(n *ast.RoleSpec) (catalog.User, error) {
	name := n.Rolename
	if n.Roletype == ast.RoleSpecType_ROLESPEC_PUBLIC {
		name = catalog.Everyone
	} else if n.Roletype != ast.RoleSpecType_ROLESPEC_CSTRING {
		name = b.Env.User
	}
	u, exists := b.Catalog.User(name)
	if !exists {
		var names []string
		for _, other := range b.Catalog.Users() {
			names = append(names, other.Name)
		}
		return u, sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, name).At(int(n.Location)).Suggest(name, names)
	}
	return u, nil
}

func (b *binder) changeableUser(n *ast.RoleSpec) (catalog.User, error) {
	u, err := b.user(n)
	if u.Name == catalog.Superuser {
		return u, sqlerr.New(sqlerr.ReservedName, `role "%s" cannot be changed`, u.Name).At(int(n.Location)).WithHint("Its password is the server's TENON_PASSWORD.")
	}
	return u, err
}

func (b *binder) dropUsers(n *ast.DropRoleStmt) (Statement, error) {
	c := b.Catalog
	for _, node := range n.Roles {
		u, err := b.changeableUser(node.GetRoleSpec())
		if n.MissingOk && hasCode(err, sqlerr.UndefinedObject) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if u.Name == b.Env.User {
			return nil, sqlerr.New(sqlerr.ObjectInUse, "current user cannot be dropped")
		}
		// Its views would otherwise come to read as the superuser.
		for _, g := range c.Grants() {
			if g.User == u.Name && g.Right == catalog.OwnerRight && c.Find(g.On) != nil {
				return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, `role "%s" cannot be dropped because some objects depend on it`, u.Name).
					WithDetail("It owns %s.%s.", g.On.Schema, g.On.Name)
			}
		}
		c = c.WithoutUser(u.Name)
	}
	return withCatalog(c, "DROP ROLE"), nil
}

// grant binds GRANT and REVOKE.
func (b *binder) grant(n *ast.GrantStmt) (Statement, error) {
	if err := refuse(-1, feature{n.GrantOption, "GRANT OPTION"}, feature{n.Grantor != nil, "GRANTED BY"}); err != nil {
		return nil, err
	}
	right, err := grantedRight(n)
	if err != nil {
		return nil, err
	}
	objects, err := b.grantedObjects(n)
	if err != nil {
		return nil, err
	}
	grants := b.Catalog.Grants()
	for _, node := range n.Grantees {
		u := catalog.User{Name: catalog.Everyone}
		if node.GetRoleSpec().Roletype != ast.RoleSpecType_ROLESPEC_PUBLIC {
			if u, err = b.user(node.GetRoleSpec()); err != nil {
				return nil, err
			}
		}
		for _, on := range objects {
			grants = regrant(grants, catalog.Grant{User: u.Name, On: on, Right: right}, n.IsGrant)
		}
	}
	return withCatalog(b.Catalog.WithGrants(grants), map[bool]string{true: "GRANT", false: "REVOKE"}[n.IsGrant]), nil
}

// regrant adds g, or takes it away. No right is left without SELECT, and an owner
// keeps all.
func regrant(grants []catalog.Grant, g catalog.Grant, give bool) []catalog.Grant {
	at := slices.IndexFunc(grants, func(old catalog.Grant) bool { return old.User == g.User && old.On == g.On })
	switch {
	case g.Right == catalog.NoRight:
	case at < 0 && give:
		return append(grants, g)
	case give:
		grants[at].Right = max(grants[at].Right, g.Right)
	case at >= 0 && grants[at].Right != catalog.OwnerRight:
		return slices.Delete(grants, at, at+1)
	}
	return grants
}

func grantedRight(n *ast.GrantStmt) (right catalog.Right, _ error) {
	if len(n.Privileges) == 0 {
		return catalog.AllRights, nil
	}
	for _, node := range n.Privileges {
		switch p := node.GetAccessPriv(); {
		case p.PrivName == "select" && len(p.Cols) == 0:
			right = catalog.SelectRight
		case p.PrivName == "usage" && n.IsGrant && n.Objtype == ast.ObjectType_OBJECT_SCHEMA: // everyone has it
		default:
			return 0, sqlerr.Unsupported("granting or revoking %s in this form", strings.ToUpper(p.PrivName)).WithHint("The rights are SELECT and ALL, on whole tables and schemas.")
		}
	}
	return right, nil
}

func (b *binder) grantedObjects(n *ast.GrantStmt) (names []catalog.Name, _ error) {
	if n.Objtype != ast.ObjectType_OBJECT_TABLE && n.Objtype != ast.ObjectType_OBJECT_SCHEMA {
		return nil, sqlerr.Unsupported("rights on anything but tables and schemas")
	}
	for _, node := range n.Objects {
		if table := node.GetRangeVar(); table != nil {
			r := b.findRelation(table)
			if r == nil {
				return nil, b.unknownTable(nil, table)
			}
			names = append(names, r.Name)
			continue
		}
		schema := node.GetString_().GetSval()
		if !b.Catalog.HasSchema(schema) {
			return nil, sqlerr.New(sqlerr.InvalidSchemaName, `schema "%s" does not exist`, schema)
		}
		if n.Objtype == ast.ObjectType_OBJECT_SCHEMA {
			names = append(names, catalog.Name{Schema: schema})
			continue
		}
		for _, r := range b.Catalog.In(schema) {
			names = append(names, r.Name)
		}
	}
	return names, nil
}
