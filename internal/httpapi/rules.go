package httpapi

import (
	"net/http"
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
)

func (s *server) addRules() {
	const root = " /druid/coordinator/v1/rules"
	s.route("GET"+root, func(x *exchange) error { return x.sendJSON(http.StatusOK, x.session.Rules(x.request.Context())) })
	s.route("GET"+root+"/{table}", readRules)
	s.route("POST"+root+"/{table}", writeRules)
}

func readRules(x *exchange) error {
	all, table := x.session.Rules(x.request.Context()), x.request.PathValue("table")
	rules := append([]catalog.Rule{}, all[table]...)
	if x.request.URL.Query().Has("full") && table != catalog.DefaultRules {
		rules = slices.Concat(rules, all[catalog.DefaultRules])
	}
	return x.sendJSON(http.StatusOK, rules)
}

func writeRules(x *exchange) error {
	body, err := x.readBody()
	if err != nil {
		return err
	}
	rules, err := catalog.ParseRules(body)
	if err == nil {
		err = x.session.SetRules(x.request.Context(), x.request.PathValue("table"), rules)
	}
	if err == nil {
		x.WriteHeader(http.StatusOK)
	}
	return err
}
