package engine

import (
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/types"
)

// PostgreSQL keeps a view's query in a rule, and it is the rule that depends on what
// the query reads. Here it depends on whole relations, and not on their columns.
func init() {
	defineSystemTable("pg_catalog.pg_rewrite", "oid bigint, rulename text, ev_class bigint, ev_type text, ev_enabled text, is_instead bool", func(a *attempt, add addRow) {
		for c := range a.classes("vm") {
			add(intValue(c.rule), textValue(viewRule), intValue(c.oid), textValue("1"), textValue("O"), yes)
		}
	})
	defineSystemTable("pg_catalog.pg_depend", "classid bigint, objid bigint, objsubid int4, refclassid bigint, refobjid bigint, refobjsubid int4, deptype text", listDependencies)
}

const viewRule = "_RETURN"

// catalogOID returns the number of one of pg_catalog's tables.
func catalogOID(name string) types.Value {
	return intValue(systemOID(catalog.Name{Schema: "pg_catalog", Name: name}))
}

func listDependencies(a *attempt, add addRow) {
	rules, classes := catalogOID("pg_rewrite"), catalogOID("pg_class")
	for c := range a.classes("vm") {
		add(rules, intValue(c.rule), zero, classes, intValue(c.oid), zero, textValue("i"))
		for _, name := range c.relation.View.Names() {
			if read := a.objects().byName[name]; read != nil {
				add(rules, intValue(c.rule), zero, classes, intValue(read.oid), zero, textValue("n"))
			}
		}
	}
}
