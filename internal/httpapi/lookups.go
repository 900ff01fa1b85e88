package httpapi

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/druid"
)

func (s *server) addLookups() {
	const root = " /druid/coordinator/v1/lookups/config"
	s.route("GET"+root, func(x *exchange) error {
		return x.sendJSON(http.StatusOK, slices.Sorted(maps.Keys(druid.Tiers(x.session))))
	})
	s.route("GET"+root+"/all", s.allLookups)
	s.route("GET"+root+"/{tier}", s.readLookups)
	s.route("GET"+root+"/{tier}/{id}", s.readLookups)
	s.route("POST"+root, s.writeLookups)
	s.route("POST"+root+"/{tier}/{id}", s.writeLookups)
	s.route("DELETE"+root+"/{tier}", s.deleteLookups)
	s.route("DELETE"+root+"/{tier}/{id}", s.deleteLookups)
}

// namedLookups returns the lookup that a path names, or else all those of its tier.
func namedLookups(x *exchange) (tier string, names []string, err error) {
	if tier = x.request.PathValue("tier"); x.request.PathValue("id") != "" {
		return tier, []string{x.request.PathValue("id")}, nil
	}
	names, exists := druid.Tiers(x.session)[tier]
	if !exists {
		err = druid.NotFound("tier", tier)
	}
	return tier, names, err
}

func (s *server) allLookups(x *exchange) error {
	specs, err := s.lookups.Read(x.request.Context(), x.session, druid.Tiers(x.session))
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, specs)
}

func (s *server) readLookups(x *exchange) error {
	tier, names, err := namedLookups(x)
	if err != nil {
		return err
	}
	id := x.request.PathValue("id")
	if id == "" && !strings.EqualFold(x.request.URL.Query().Get("detailed"), "true") {
		return x.sendJSON(http.StatusOK, names)
	}
	specs, err := s.lookups.Read(x.request.Context(), x.session, map[string][]string{tier: names})
	switch {
	case err != nil:
		return err
	case id != "":
		return x.sendJSON(http.StatusOK, specs[tier][id])
	}
	return x.sendJSON(http.StatusOK, specs[tier])
}

func (s *server) writeLookups(x *exchange) error {
	request, err := x.readJSON()
	if err != nil {
		return err
	}
	specs := druid.Specs{}
	if id := x.request.PathValue("id"); id != "" {
		specs.Add(x.request.PathValue("tier"), id, request)
	} else {
		for _, tier := range request.Keys() {
			lookups := request.Get(tier)
			if !lookups.IsObject() {
				lookups.Fail("must be an object of lookups")
			}
			for _, id := range lookups.Keys() {
				specs.Add(tier, id, lookups.Get(id))
			}
		}
	}
	if err := request.Err(); err != nil {
		return err
	}
	return x.accepted(s.lookups.Write(x.request.Context(), x.session, specs))
}

func (s *server) deleteLookups(x *exchange) error {
	tier, names, err := namedLookups(x)
	if err != nil {
		return err
	}
	return x.accepted(s.lookups.Delete(x.request.Context(), x.session, tier, names))
}
