package engine

import (
	"slices"

	"github.com/tenondb/tenon/internal/types"
)

func init() {
	defineSystemTable("sys.tables", "schema_name text, table_name text, kind text, columns integer, rows bigint, definition text", listTables)
	defineSystemTable("sys.columns", `schema_name text, table_name text, column_name text, position integer, type text,
		not_null boolean, default_value text, is_identity boolean, key_position integer`, listColumns)
}

func listTables(a *attempt, add addRow) {
	for _, r := range a.relations() {
		rows, definition := types.Null, types.Null
		if r.View != nil {
			definition = textValue(r.View.Definition())
		}
		if r.Table != nil {
			rows = intValue(int64(a.table(r.Table.ID).Rows()))
		}
		add(textValue(r.Name.Schema), textValue(r.Name.Name), textValue(r.Kind()), intValue(len(r.Columns)), rows, definition)
	}
}

func listColumns(a *attempt, add addRow) {
	for _, r := range a.relations() {
		var key []int
		if r.Table != nil && r.Table.PrimaryKey() != nil {
			key = r.Table.PrimaryKey().Fields
		}
		for field, c := range r.Columns {
			keyPosition := intValue(slices.Index(key, field) + 1)
			keyPosition.Null = keyPosition.Int == 0
			add(textValue(r.Name.Schema), textValue(r.Name.Name), textValue(c.Name), intValue(field+1), textValue(c.DeclaredType()),
				types.BoolValue(c.NotNull), textOrNull(c.Default), types.BoolValue(c.Identity != nil), keyPosition)
		}
	}
}
