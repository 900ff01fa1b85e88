import { select } from "../api/read";
import type { Name, Relation } from "../api/types";
import { keyOf } from "../relations";

export interface Relationship {
  /** A link is a join that queries have made, and that the server keeps. */
  kind: "key" | "link" | "view";
  from: Name;
  to: Name;
  fromColumns: string;
  toColumns: string;
}

export async function readLinks(): Promise<Relationship[]> {
  const rows = await select(
    {
      schema: "schema_name",
      name: "table_name",
      own: "columns",
      parentSchema: "parent_schema",
      parent: "parent_name",
      theirs: "parent_columns",
    },
    "FROM sys.links ORDER BY 1, 2, 3, 4, 5 LIMIT 1000",
  );
  return rows.map((row) => ({
    kind: "link",
    from: { schema: row.schema ?? "", name: row.name ?? "" },
    to: { schema: row.parentSchema ?? "", name: row.parent ?? "" },
    fromColumns: row.own ?? "",
    toColumns: row.theirs ?? "",
  }));
}

/** Returns the foreign keys, what views read, and the links that no key accounts for. */
export function relationshipsOf(relations: Relation[], links: Relationship[]): Relationship[] {
  const declared = relations.flatMap((from): Relationship[] => [
    ...from.foreignKeys.map((key) => ({
      kind: "key" as const,
      from,
      to: key.parent,
      fromColumns: key.columns.join(", "),
      toColumns: key.parentColumns.join(", "),
    })),
    ...from.reads.map((to) => ({ kind: "view" as const, from, to, fromColumns: "", toColumns: "" })),
  ]);
  const identity = (r: Relationship) => keyOf(r.from) + keyOf(r.to) + r.fromColumns;
  const known = new Set(declared.map(identity));
  return [...declared, ...links.filter((link) => !known.has(identity(link)))];
}
