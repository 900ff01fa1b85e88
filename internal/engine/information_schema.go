package engine

import (
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/types"
)

func init() {
	const ofTable = "table_catalog text, table_schema text, table_name text, "
	const ofConstraint = "constraint_catalog text, constraint_schema text, constraint_name text, " + ofTable
	defineSystemTable("information_schema.schemata", "catalog_name text, schema_name text, schema_owner text", func(a *attempt, add addRow) {
		for _, schema := range a.objects().schemas {
			add(databaseName, textValue(schema), userName)
		}
	})
	defineSystemTable("information_schema.tables", ofTable+"table_type text, is_insertable_into text", listStandardTables)
	defineSystemTable("information_schema.views", ofTable+"view_definition text", func(a *attempt, add addRow) {
		for c := range a.classes("v") {
			add(c.standardRow(textValue(c.relation.View.Definition()))...)
		}
	})
	defineSystemTable("information_schema.columns", ofTable+`column_name text, ordinal_position int4, column_default text, is_nullable text,
		data_type text, character_maximum_length int4, numeric_precision int4, numeric_scale int4, udt_name text, is_identity text`, listStandardColumns)
	defineSystemTable("information_schema.table_constraints", ofConstraint+"constraint_type text, enforced text", func(a *attempt, add addRow) {
		kinds := map[string]string{"p": "PRIMARY KEY", "u": "UNIQUE", "f": "FOREIGN KEY"}
		for _, c := range a.objects().constraints {
			add(c.standardRow(textValue(kinds[c.kind]), yesOrNo(c.parent == nil))...)
		}
	})
	for _, name := range []string{"table_privileges", "role_table_grants"} {
		defineSystemTable("information_schema."+name, "grantor text, grantee text, "+ofTable+"privilege_type text, is_grantable text", listPrivileges)
	}
	defineSystemTable("information_schema.key_column_usage", ofConstraint+"column_name text, ordinal_position int4", func(a *attempt, add addRow) {
		for _, c := range a.objects().constraints {
			for i, field := range c.fields {
				add(c.standardRow(textValue(c.table.relation.Columns[field].Name), intValue(i+1))...)
			}
		}
	})
}

var databaseName = textValue(DatabaseName)

// standardRow puts the relation's full name before some values.
func (c *class) standardRow(rest ...types.Value) []types.Value {
	return append([]types.Value{databaseName, textValue(c.name.Schema), textValue(c.name.Name)}, rest...)
}

// standardRow puts the full names of the constraint and its table before some values.
func (c *constraint) standardRow(rest ...types.Value) []types.Value {
	return append([]types.Value{databaseName, textValue(c.table.name.Schema), textValue(c.name)}, c.table.standardRow(rest...)...)
}

func yesOrNo(b bool) types.Value {
	if b {
		return textValue("YES")
	}
	return textValue("NO")
}

func listStandardTables(a *attempt, add addRow) {
	for c := range a.classes("rv") {
		kind := "BASE TABLE"
		if c.kind == "v" {
			kind = "VIEW"
		} else if c.relation.Temporary() {
			kind = "LOCAL TEMPORARY"
		}
		add(c.standardRow(textValue(kind), yesOrNo(c.kind == "r"))...)
	}
}

// precisionBits holds the precision of the numbers that count it in bits.
var precisionBits = map[types.ID]int{types.Int2: 16, types.Int4: 32, types.Int8: 64, types.Float4: 24, types.Float8: 53}

func listStandardColumns(a *attempt, add addRow) {
	for c := range a.classes("rv") {
		for field, column := range c.columns() {
			t := declaredType(column)
			name, length, precision, scale := t.Name(), null, null, null
			switch {
			case t.ID == types.Array:
				name = "ARRAY"
			case t.Length > 0:
				length = intValue(t.Length)
			case t.ID == types.Numeric && !t.Loose:
				precision, scale = intValue(int(t.Precision)), intValue(int(t.Scale))
			case precisionBits[t.ID] > 0:
				precision, scale.Null = intValue(precisionBits[t.ID]), !t.IsInteger()
			}
			add(c.standardRow(textValue(column.Name), intValue(field+1), textOrNull(column.Default), yesOrNo(!column.NotNull),
				textValue(name), length, precision, scale, textValue(t.CatalogName()), yesOrNo(column.Identity != nil))...)
		}
	}
}

// listPrivileges leaves out what is granted on a whole schema, which no REVOKE on a table takes away.
func listPrivileges(a *attempt, add addRow) {
	all := []string{"SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE"}
	for c := range a.classes("rv") {
		owner := a.snapshot.Catalog.Owner(c.name)
		list := func(grantee string, privileges []string) {
			for _, privilege := range privileges {
				add(append([]types.Value{textValue(owner), textValue(grantee)}, c.standardRow(textValue(privilege), yesOrNo(false))...)...)
			}
		}
		list(owner, all)
		for _, g := range a.snapshot.Catalog.Grants() {
			if g.User == catalog.Everyone {
				g.User = "PUBLIC"
			}
			switch {
			case g.On != c.name || g.User == owner:
			case g.Right == catalog.SelectRight:
				list(g.User, all[:1])
			default:
				list(g.User, all)
			}
		}
	}
}
