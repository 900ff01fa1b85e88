import type { Catalog, Name, Relation } from "./api/types";

export const keyOf = (name: Name) => JSON.stringify([name.schema, name.name]);

/** A name for people to read. For SQL, a relation has its own. */
export const labelOf = ({ schema, name }: Name) =>
  schema === "public" || schema.startsWith("pg_temp_") ? name : `${schema}.${name}`;

export const userRelations = (catalog: Catalog) => catalog.relations.filter((r) => r.kind !== "system table");

export const previewOf = (relation: Relation) => `SELECT * FROM ${relation.sql} LIMIT 100;`;

export function matches(relation: Relation, filter: string): boolean {
  const wanted = filter.trim().toLowerCase();
  return [labelOf(relation), ...relation.columns.map((c) => c.name)].some((name) => name.toLowerCase().includes(wanted));
}
