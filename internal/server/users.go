package server

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"sync"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/password"
)

// users says who may connect, the same for every port.
type users struct {
	db *engine.Database
	// superuser is the verifier of the server's password; empty if it has none.
	superuser string

	// accepted holds a keyed hash of each user's last good password with its verifier.
	// HTTP sends the password with every request, and checking it is slow by design.
	key      string
	accepted sync.Map
}

func newUsers(db *engine.Database, superuser string) *users {
	return &users{db: db, superuser: superuser, key: rand.Text()}
}

// Credential returns a user's verifier as text. Once the server has a password, a user
// without one cannot connect.
func (u *users) Credential(name string) (verifier string, exists bool) {
	if name == catalog.Superuser {
		return u.superuser, true
	}
	user, exists := u.db.User(name)
	return user.Password, exists && !user.NoLogin && (user.Password != "" || !u.HasPasswords())
}

// Verifier implements pgwire.Authenticator.
func (u *users) Verifier(name string) (_ *password.Verifier, exists bool) {
	verifier, exists := u.Credential(name)
	return password.Parse(verifier), exists
}

// HasPasswords implements pgwire.Authenticator.
func (u *users) HasPasswords() bool { return u.superuser != "" }

// Accepts reports whether a user may connect with a password given in the clear.
func (u *users) Accepts(name, given string) bool {
	verifier, exists := u.Credential(name)
	if exists && verifier == "" {
		return true
	}
	if !exists { // take as long as for a user who does
		verifier = u.superuser
	}
	mac := hmac.New(sha256.New, []byte(u.key))
	mac.Write([]byte(verifier + "\x00" + given))
	sum := mac.Sum(nil)
	if known, ok := u.accepted.Load(name); ok && exists && hmac.Equal(known.([]byte), sum) {
		return true
	}
	if v := password.Parse(verifier); v == nil || !password.Matches(v, given) || !exists {
		return false
	}
	u.accepted.Store(name, sum)
	return true
}
