import { call } from "./client";
import type { Cell, Grid } from "./types";

export const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;

/** Runs one of the console's own queries, apart from the user's session. */
export const read = (sql: string, signal?: AbortSignal) => call<Grid>("POST", "read", { sql }, { signal });

/** Selects some expressions, and returns each row as an object with their keys. */
export async function select<Key extends string>(outputs: Record<Key, string>, rest: string): Promise<Record<Key, Cell>[]> {
  const keys = Object.keys(outputs);
  const { rows } = await read(`SELECT ${Object.values(outputs).join(", ")} ${rest}`);
  return rows.map((row) => Object.fromEntries(keys.map((key, i) => [key, row[i]])) as Record<Key, Cell>);
}
