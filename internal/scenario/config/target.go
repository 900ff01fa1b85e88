package config

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// A Kind is a way to hold the stream and to ask it.
type Kind string

// The kinds of target.
const (
	None       Kind = "none"
	Tenon      Kind = "tenon"
	TenonViews Kind = "tenon-views"
	REST       Kind = "tenon-rest"
	Postgres   Kind = "postgres"
)

// A Target is the system under test.
type Target struct {
	Kind Kind
	// URL is nil for the embedded Tenon. It may hold a password: print String instead.
	URL *url.URL
}

// String leaves out the user, the password and the options.
func (t Target) String() string {
	if t.URL == nil {
		return string(t.Kind)
	}
	return t.URL.Scheme + "://" + t.URL.Host + t.URL.Path
}

func (t *Target) set(value string) error {
	const choices = "must be tenon, tenon-views, tenon-rest, none, or an address that starts with tenon://, tenon-views://, postgres://, http:// or https://"
	scheme, rest, isURL := strings.Cut(value, "://")
	if !isURL {
		switch kind := Kind(value); kind {
		case "", None, Tenon, TenonViews, REST:
			*t = Target{Kind: kind}
			return nil
		}
		if near, ok := nearest(value, []string{string(None), string(Tenon), string(TenonViews), string(REST)}); ok {
			return fmt.Errorf("%s; did you mean %q?", choices, near)
		}
		return errors.New(choices)
	}
	kind, known := map[string]Kind{"tenon": Tenon, "tenon-views": TenonViews, "postgres": Postgres, "postgresql": Postgres, "http": REST, "https": REST}[scheme]
	if !known {
		return errors.New(choices)
	}
	// An @ after the host means that part of a password would be taken for a host or a path.
	end := strings.IndexAny(rest, "/?#")
	address, err := url.Parse(value)
	if err != nil || end >= 0 && strings.Contains(rest[end:], "@") {
		return errors.New("must be a valid URL, with special characters percent-encoded")
	}
	if kind == REST && (address.Host == "" || address.RawQuery != "" || address.Fragment != "") {
		return errors.New("must have a host, and nothing after its path")
	}
	*t = Target{kind, address}
	return nil
}
