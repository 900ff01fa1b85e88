package console

import (
	"crypto/rand"
	"maps"
	"sync"
	"time"
)

const (
	loginLifetime = 12 * time.Hour
	// maxLogins is for one user, whose oldest login gives way.
	maxLogins = 100
)

// Logins knows who has given a password, by the token that each was given for it.
//
// The page sends its token in a header. A cookie would also go to every other port of
// the host, and with requests that the page never made.
type Logins struct {
	// Credential returns a text that changes with a user's password, and whether the user may log in.
	Credential func(user string) (string, bool)

	mu  sync.Mutex
	all map[string]login
}

type login struct {
	user, credential string
	ends             time.Time
}

// Add returns a token for a user whose password was checked against a credential.
func (l *Logins) Add(user, credential string) (token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.all == nil {
		l.all = map[string]login{}
	}
	maps.DeleteFunc(l.all, func(_ string, old login) bool { return time.Now().After(old.ends) })
	oldest, count := "", 0
	for token, other := range l.all {
		if other.user != user {
			continue
		}
		if count++; oldest == "" || other.ends.Before(l.all[oldest].ends) {
			oldest = token
		}
	}
	if count >= maxLogins {
		delete(l.all, oldest)
	}
	token = rand.Text()
	l.all[token] = login{user, credential, time.Now().Add(loginLifetime)}
	return token
}

// User returns whose a token is, unless it is too old or the user's password has changed.
func (l *Logins) User(token string) (user string, valid bool) {
	l.mu.Lock()
	found, exists := l.all[token]
	l.mu.Unlock()
	if !exists || time.Now().After(found.ends) {
		return "", false
	}
	credential, allowed := l.Credential(found.user)
	return found.user, allowed && credential == found.credential
}

// Remove ends a login.
func (l *Logins) Remove(token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.all, token)
}
