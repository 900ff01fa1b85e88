package engine

import (
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
)

// DatabaseName names the one database.
const DatabaseName = expr.DatabaseName

const tableMethod = "columnar"

// defaultTablespace is PostgreSQL's number for pg_default.
const defaultTablespace = 1663

// accessMethods are numbered from 1.
var accessMethods = []string{tableMethod, "hash", "bitmap", "btree"}

// absentObjects holds the tables of pg_catalog that clients join, for kinds of
// object that Tenon has none of.
var absentObjects = map[string]string{
	"pg_collation":         "oid bigint, collname text, collnamespace bigint",
	"pg_enum":              "oid bigint, enumtypid bigint, enumsortorder float4, enumlabel text",
	"pg_extension":         "oid bigint, extname text, extversion text, extnamespace bigint",
	"pg_partitioned_table": "partrelid bigint, partstrat text",
	"pg_auth_members":      "oid bigint, roleid bigint, member bigint, grantor bigint, admin_option bool, inherit_option bool, set_option bool",
	"pg_proc": `oid bigint, proname text, pronamespace bigint, proowner bigint, prokind text, prorettype bigint, proretset bool,
		proargtypes bigint[], proallargtypes bigint[], proargnames text[], proargmodes text[]`,
	"pg_inherits": "inhrelid bigint, inhparent bigint, inhseqno int4, inhdetachpending bool",
	"pg_opclass":  "oid bigint, opcname text, opcdefault bool",
	"pg_policy": `oid bigint, polname text, polrelid bigint, polcmd text, polpermissive bool, polroles bigint[],
		polqual text, polwithcheck text`,
	"pg_publication":           "oid bigint, pubname text, puballtables bool",
	"pg_publication_namespace": "oid bigint, pnpubid bigint, pnnspid bigint",
	"pg_publication_rel":       "oid bigint, prpubid bigint, prrelid bigint, prqual text, prattrs int2[]",
	"pg_sequence": `seqrelid bigint, seqtypid bigint, seqstart bigint, seqincrement bigint, seqmax bigint, seqmin bigint,
		seqcache bigint, seqcycle bool`,
	"pg_statistic_ext": "oid bigint, stxrelid bigint, stxname text, stxnamespace bigint, stxstattarget int2, stxkind text[]",
	"pg_trigger": `oid bigint, tgrelid bigint, tgparentid bigint, tgname text, tgfoid bigint, tgenabled text, tgisinternal bool,
		tgconstraint bigint`,
}

// These are the tables of pg_catalog that do not depend on users' relations.
func init() {
	for name, columns := range absentObjects {
		defineSystemTable("pg_catalog."+name, columns, func(*attempt, addRow) {})
	}
	defineSystemTable("pg_catalog.pg_type", `oid bigint, typname text, typnamespace bigint, typowner bigint, typlen int2, typtype text, typdelim text,
		typelem bigint, typarray bigint, typrelid bigint, typnotnull bool, typbasetype bigint, typtypmod int4, typcollation bigint, typdefault text,
		typinput text`, listTypes)
	defineSystemTable("pg_catalog.pg_am", "oid bigint, amname text", func(_ *attempt, add addRow) {
		for i, name := range accessMethods {
			add(intValue(i+1), textValue(name))
		}
	})
	defineSystemTable("pg_catalog.pg_roles", `oid bigint, rolname text, rolsuper bool, rolcanlogin bool, rolinherit bool, rolcreaterole bool,
		rolcreatedb bool, rolreplication bool, rolbypassrls bool, rolconnlimit int4, rolvaliduntil timestamptz`, func(a *attempt, add addRow) {
		for _, u := range a.snapshot.Catalog.Users() {
			add(intValue(a.userOID(u.Name)), textValue(u.Name), types.BoolValue(u.Superuser), types.BoolValue(!u.NoLogin), yes, types.BoolValue(u.Superuser),
				no, no, no, intValue(-1), null)
		}
	})
	defineSystemTable("pg_catalog.pg_user", "usename text, usesysid bigint, usesuper bool", func(a *attempt, add addRow) {
		for _, u := range a.snapshot.Catalog.Users() {
			if !u.NoLogin {
				add(textValue(u.Name), intValue(a.userOID(u.Name)), types.BoolValue(u.Superuser))
			}
		}
	})
	defineSystemTable("pg_catalog.pg_database", `oid bigint, datname text, datdba bigint, encoding int4, datlocprovider text, datistemplate bool,
		datallowconn bool, datcollate text, datctype text, datlocale text, daticulocale text, daticurules text, datacl text[],
		dattablespace bigint`, func(_ *attempt, add addRow) {
		add(intValue(expr.DatabaseOID), textValue(DatabaseName), owner, intValue(expr.UTF8Number), textValue("c"), no, yes, textValue("C"), textValue("C"), null, null, null, null,
			intValue(defaultTablespace))
	})
	defineSystemTable("pg_catalog.pg_tablespace", "oid bigint, spcname text", func(_ *attempt, add addRow) {
		add(intValue(defaultTablespace), textValue("pg_default"))
	})
	defineSystemTable("pg_catalog.pg_settings", "name text, setting text", func(a *attempt, add addRow) {
		for _, name := range SettingNames() {
			add(textValue(name), textValue(parameters[name].get(&a.settings)))
		}
	})
}

// nameBytes is the size of PostgreSQL's type for identifiers, from which clients learn their longest.
const nameBytes = 64

// A builtinType is a row of pg_type.
type builtinType struct {
	name, input         string
	oid, element, array uint32
	size                int16
}

var builtinTypes = sync.OnceValue(func() []builtinType {
	all := []builtinType{
		{name: "name", input: "namein", oid: 19, size: nameBytes},
		{name: "int2vector", input: "int2vectorin", oid: types.Int2Vector.OID(), element: types.Of(types.Int2).OID(), size: -1},
	}
	for id := types.Bool; id < types.Array; id++ {
		t := types.Of(id)
		array, input := types.ArrayOf(t), t.CatalogName()+"_in"
		if id < types.Numeric || t.IsText() || id == types.Bytea {
			input = t.CatalogName() + "in"
		}
		all = append(all, builtinType{t.CatalogName(), input, t.OID(), 0, array.OID(), t.Size()},
			builtinType{array.CatalogName(), "array_in", array.OID(), t.OID(), 0, array.Size()})
	}
	return all
})

// inputOID numbers an input function by the first type that has it. It is 0 for any other name.
func inputOID(name string) int64 {
	return int64(slices.IndexFunc(builtinTypes(), func(t builtinType) bool { return t.input == name }) + 1)
}

func inputName(oid int64) string {
	if all := builtinTypes(); oid > 0 && oid <= int64(len(all)) {
		return all[oid-1].input
	}
	return ""
}

func listTypes(a *attempt, add addRow) {
	schema := intValue(a.objects().schemaOIDs["pg_catalog"])
	for _, t := range builtinTypes() {
		add(intValue(int64(t.oid)), textValue(t.name), schema, owner, intValue(int(t.size)), textValue("b"), textValue(","),
			intValue(int64(t.element)), intValue(int64(t.array)), zero, no, zero, intValue(-1), zero, null, textValue(t.input))
	}
}
