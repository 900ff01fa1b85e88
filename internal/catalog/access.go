package catalog

import (
	"slices"
	"strings"
)

// The users that always exist.
const (
	// Superuser owns all that no other user made. Its password is the server's.
	Superuser = "tenon"
	// Everyone stands for all users in a grant.
	Everyone = "public"
)

// A User may connect, unless NoLogin is set.
type User struct {
	Name string
	// Password is a verifier, as package password writes it; empty for none.
	Password           string
	Superuser, NoLogin bool
}

// A Right is what a user may do with an object. Each includes those before it.
type Right uint8

// The rights. They are stored by number.
const (
	NoRight Right = iota
	SelectRight
	// AllRights lets a user write, alter and drop a relation, or create in a schema.
	AllRights
	// OwnerRight is AllRights for the user who made a relation. A view reads with
	// its owner's rights.
	OwnerRight
)

// A Grant gives a right on a relation or, if On has no Name, on all of a schema.
type Grant struct {
	User  string
	On    Name
	Right Right
}

// Users returns all users, in order of name.
func (c Catalog) Users() []User {
	users := append(slices.Clone(c.users), User{Name: Superuser, Superuser: true})
	slices.SortFunc(users, func(a, b User) int { return strings.Compare(a.Name, b.Name) })
	return users
}

// User finds a user by name.
func (c Catalog) User(name string) (_ User, exists bool) {
	if name == Superuser {
		return User{Name: Superuser, Superuser: true}, true
	}
	if at := slices.IndexFunc(c.users, func(u User) bool { return u.Name == name }); at >= 0 {
		return c.users[at], true
	}
	return User{}, false
}

// WithUser returns the catalog in which u is added, or replaces its namesake.
func (c Catalog) WithUser(u User) Catalog {
	next := c.next()
	next.users = append(c.WithoutUser(u.Name).users, u)
	return next
}

// WithoutUser returns the catalog that lacks a user and its grants.
func (c Catalog) WithoutUser(name string) Catalog {
	next := c.next()
	next.users = slices.DeleteFunc(slices.Clone(c.users), func(u User) bool { return u.Name == name })
	next.grants = slices.DeleteFunc(slices.Clone(c.grants), func(g Grant) bool { return g.User == name })
	return next
}

// Grants returns all grants, one at most for each user and object.
func (c Catalog) Grants() []Grant { return slices.Clone(c.grants) }

// WithGrants returns the catalog that has just these grants.
func (c Catalog) WithGrants(grants []Grant) Catalog {
	next := c.next()
	next.grants = grants
	return next
}

// Right returns the most that a user may do with a relation, or with a schema if
// the name has only that.
func (c Catalog) Right(user string, on Name) (right Right) {
	if u, exists := c.User(user); !exists {
		return NoRight
	} else if u.Superuser || strings.HasPrefix(on.Schema, TempPrefix) {
		return AllRights
	}
	for _, g := range c.grants {
		if (g.User == user || g.User == Everyone) && (g.On == on || g.On == Name{Schema: on.Schema}) {
			right = max(right, g.Right)
		}
	}
	return right
}

// Owner returns the user who made a relation.
func (c Catalog) Owner(name Name) string {
	if at := slices.IndexFunc(c.grants, func(g Grant) bool { return g.On == name && g.Right == OwnerRight }); at >= 0 {
		return c.grants[at].User
	}
	return Superuser
}

// Secret returns the text from which the database derives its keys; empty until it has one.
func (c Catalog) Secret() string { return c.secret }

// WithSecret returns the catalog that has the given secret.
func (c Catalog) WithSecret(secret string) Catalog {
	next := c.next()
	next.secret = secret
	return next
}
