package engine

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
)

// DatabaseName names the one database.
const DatabaseName = expr.DatabaseName

const tableMethod = "columnar"

// accessMethods are numbered from 1.
var accessMethods = []string{tableMethod, "hash", "bitmap"}

// absentObjects holds the tables of pg_catalog that clients join, for kinds of
// object that Tenon has none of.
var absentObjects = map[string]string{
	"pg_collation":   "oid bigint, collname text, collnamespace bigint",
	"pg_description": "objoid bigint, classoid bigint, objsubid int4, description text",
	"pg_enum":        "oid bigint, enumtypid bigint, enumsortorder float4, enumlabel text",
	"pg_inherits":    "inhrelid bigint, inhparent bigint, inhseqno int4, inhdetachpending bool",
	"pg_opclass":     "oid bigint, opcname text, opcdefault bool",
	"pg_policy": `oid bigint, polname text, polrelid bigint, polcmd text, polpermissive bool, polroles bigint[],
		polqual text, polwithcheck text`,
	"pg_publication":           "oid bigint, pubname text, puballtables bool",
	"pg_publication_namespace": "oid bigint, pnpubid bigint, pnnspid bigint",
	"pg_publication_rel":       "oid bigint, prpubid bigint, prrelid bigint, prqual text, prattrs int2[]",
	"pg_rewrite":               "oid bigint, rulename text, ev_class bigint",
	"pg_sequence": `seqrelid bigint, seqtypid bigint, seqstart bigint, seqincrement bigint, seqmax bigint, seqmin bigint,
		seqcache bigint, seqcycle bool`,
	"pg_statistic_ext": "oid bigint, stxrelid bigint, stxname text, stxnamespace bigint, stxstattarget int2, stxkind text[]",
	"pg_tablespace":    "oid bigint, spcname text",
	"pg_trigger": `oid bigint, tgrelid bigint, tgparentid bigint, tgname text, tgfoid bigint, tgenabled text, tgisinternal bool,
		tgconstraint bigint`,
}

// These are the tables of pg_catalog that do not depend on users' relations.
func init() {
	for name, columns := range absentObjects {
		defineSystemTable("pg_catalog."+name, columns, func(*attempt, addRow) {})
	}
	defineSystemTable("pg_catalog.pg_type", `oid bigint, typname text, typnamespace bigint, typowner bigint, typlen int2, typtype text, typdelim text,
		typelem bigint, typarray bigint, typrelid bigint, typnotnull bool, typbasetype bigint, typtypmod int4, typcollation bigint, typdefault text`, listTypes)
	defineSystemTable("pg_catalog.pg_am", "oid bigint, amname text", func(_ *attempt, add addRow) {
		for i, name := range accessMethods {
			add(intValue(i+1), textValue(name))
		}
	})
	defineSystemTable("pg_catalog.pg_roles", "oid bigint, rolname text, rolsuper bool, rolcanlogin bool", func(a *attempt, add addRow) {
		for _, u := range a.snapshot.Catalog.Users() {
			add(intValue(a.userOID(u.Name)), textValue(u.Name), types.BoolValue(u.Superuser), types.BoolValue(!u.NoLogin))
		}
	})
	defineSystemTable("pg_catalog.pg_database", `oid bigint, datname text, datdba bigint, encoding int4, datlocprovider text, datistemplate bool,
		datallowconn bool, datcollate text, datctype text, datlocale text, daticulocale text, daticurules text, datacl text[]`, func(_ *attempt, add addRow) {
		add(intValue(1), textValue(DatabaseName), owner, intValue(expr.UTF8Number), textValue("c"), no, yes, textValue("C"), textValue("C"), null, null, null, null)
	})
	defineSystemTable("pg_catalog.pg_settings", "name text, setting text", func(a *attempt, add addRow) {
		for _, name := range SettingNames() {
			add(textValue(name), textValue(parameters[name].get(&a.settings)))
		}
	})
}

func listTypes(a *attempt, add addRow) {
	schema := intValue(a.objects().schemaOIDs["pg_catalog"])
	row := func(t types.Type, element, array uint32) {
		add(intValue(int64(t.OID())), textValue(t.CatalogName()), schema, owner, intValue(int(t.Size())), textValue("b"), textValue(","),
			intValue(int64(element)), intValue(int64(array)), zero, no, zero, intValue(-1), zero, null)
	}
	for id := types.Bool; id < types.Array; id++ {
		t := types.Of(id)
		row(t, 0, types.ArrayOf(t).OID())
		row(types.ArrayOf(t), t.OID(), 0)
	}
}
