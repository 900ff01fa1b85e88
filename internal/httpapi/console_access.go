package httpapi

import (
	"encoding/json"
	"net/http"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/httpapi/console"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	// consoleHeader holds the token of a login, or else noToken. No page of another
	// origin can send it, as we never allow that.
	consoleHeader = "X-Tenon-Console"
	noToken       = "none"
	// maxLoginBytes bounds what a stranger can have the server read.
	maxLoginBytes = 16 << 10
)

// A visit is an exchange with the console's page.
type visit struct {
	*exchange
	owner console.Owner
	tab   *console.Tab // if the path names one
}

// consoleOpen adds a route for the console's page, logged in or not. Its errors are in the page's form.
func (s *server) consoleOpen(pattern string, h func(visit) error) {
	s.open(pattern, func(x *exchange) error {
		x.Header().Set("Cache-Control", "no-store")
		err := guarded(x, func(x *exchange) error {
			token := x.request.Header.Get(consoleHeader)
			if token == "" {
				return sqlerr.New(sqlerr.InsufficientPrivilege, "this route is for the console alone")
			}
			return h(visit{exchange: x, owner: console.Owner{Token: token}})
		})
		if err == nil || x.status != 0 {
			return err
		}
		return x.sendJSON(druid.FailureOf(err, x.request.Host).Status, console.FailureOf(err, s.Log))
	})
}

// consoleRoute adds a route that needs a login, if the server has passwords.
func (s *server) consoleRoute(pattern string, h func(visit) error) {
	s.consoleOpen(pattern, func(v visit) (err error) {
		if v.owner.User, err = s.visitor(v.owner.Token); err != nil {
			return err
		}
		if id := v.request.PathValue("tab"); id != "" {
			if v.tab, err = s.tabs.Find(v.owner, id); err != nil {
				return druid.WithStatus(http.StatusGone, err)
			}
			return h(v)
		}
		v.session = s.db.NewSessionFor(v.owner.User)
		defer v.session.Close()
		if err := v.session.Configure("application_name", "console page"); err != nil {
			return err
		}
		return h(v)
	})
}

func (s *server) visitor(token string) (user string, err error) {
	if token == noToken && !s.Users.HasPasswords() {
		return catalog.Superuser, nil
	}
	if user, valid := s.logins.User(token); valid {
		return user, nil
	}
	return "", notLoggedIn("you are not logged in")
}

// notLoggedIn goes without a Basic challenge, for which the browser would open its own dialog.
func notLoggedIn(message string) error {
	return druid.WithStatus(http.StatusUnauthorized, sqlerr.New(sqlerr.InvalidPassword, "%s", message))
}

func (s *server) logIn(v visit) error {
	var given struct{ User, Password string }
	v.request.Body = http.MaxBytesReader(v.ResponseWriter, v.request.Body, maxLoginBytes)
	if err := v.decode(&given); err != nil {
		return err
	}
	credential, _ := s.Users.Credential(given.User) // first, so that a change meanwhile ends this login
	if !s.Users.Accepts(given.User, given.Password) {
		s.Log.Info("console login failed", "user", given.User, "client", v.request.RemoteAddr)
		return notLoggedIn("the user or the password is wrong")
	}
	return v.reply(s.logins.Add(given.User, credential), nil)
}

func (s *server) logOut(v visit) error {
	s.logins.Remove(v.owner.Token)
	s.tabs.CloseOf(v.owner)
	return v.reply(true, nil)
}

func (v visit) decode(request any) error {
	body, err := v.readBody()
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, request); err != nil {
		return sqlerr.New(sqlerr.ProtocolViolation, "could not read the request: %v", err)
	}
	return nil
}

// reply sends a value, unless there is an error.
func (v visit) reply(value any, err error) error {
	if err != nil {
		return err
	}
	return v.sendJSON(http.StatusOK, value)
}
