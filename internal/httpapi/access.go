package httpapi

import (
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// checkOrigin keeps out the pages of other sites, which a browser would let use a
// local server, or a password that it remembers.
func (s *server) checkOrigin(r *http.Request) error {
	// A name other than localhost may be one that a site has pointed at this machine.
	if !s.Users.HasPasswords() && !isLoopback(r.Host) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "a server without a password does not answer to the host %q", r.Host).
			WithHint("Use localhost or 127.0.0.1, or set TENON_PASSWORD.")
	}
	foreign := false
	if origin := r.Header.Get("Origin"); origin != "" {
		parsed, err := url.Parse(origin)
		foreign = err != nil || !strings.EqualFold(parsed.Host, r.Host)
	} else if site := r.Header.Get("Sec-Fetch-Site"); site == "cross-site" || site == "same-site" {
		foreign = r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Dest") != "document" // a link may be followed
	}
	if foreign {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "requests from the pages of another origin are refused")
	}
	return nil
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

// authenticate returns the user of a request. With no passwords, one that names nobody
// is the superuser's.
func (s *server) authenticate(w http.ResponseWriter, r *http.Request) (user string, err error) {
	user, password, named := r.BasicAuth()
	if !named && !s.Users.HasPasswords() {
		return catalog.Superuser, nil
	}
	if named && s.Users.Accepts(user, password) {
		return user, nil
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="tenon", charset="UTF-8"`)
	return "", druid.WithStatus(http.StatusUnauthorized, sqlerr.New(sqlerr.InvalidPassword, "the request needs a valid user and password, by Basic authentication"))
}
