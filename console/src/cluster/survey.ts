import { call } from "../api/client";
import { select } from "../api/read";
import type { Server } from "../api/types";

const readNodes = () =>
  select(
    {
      name: "server",
      roles: "server_type",
      tier: "tier",
      state: "state",
      leads: "is_leader",
      bytes: "current_size",
      pg: "pg",
      version: "version",
    },
    "FROM sys.servers ORDER BY server_type, tier, server",
  );

const readHoldings = () =>
  select(
    { node: "h.server", schema: "s.schema_name", name: "s.table_name", segments: "count(*)" },
    "FROM sys.server_segments h JOIN sys.segments s USING (segment_id) GROUP BY 1, 2, 3 ORDER BY 4 DESC, 3 LIMIT 5000",
  );

const readTables = () =>
  select(
    {
      schema: "schema_name",
      name: "table_name",
      bytes: "sum(bytes)",
      rows: "sum(rows - deleted_rows)",
      segments: "count(*)",
      stored: "count(file)",
      copies: "min(num_replicas)",
      rules: "string_agg(DISTINCT rule, ', ')",
    },
    "FROM sys.segments GROUP BY 1, 2 ORDER BY 3 DESC, 2 LIMIT 5000",
  );

/** Returns this server, and the nodes and tables of its cluster. A single node lists no nodes. */
export async function survey() {
  const [server, nodes, tables] = await Promise.all([call<Server>("GET", "server"), readNodes(), readTables()]);
  return { server, nodes, tables, holdings: nodes.length > 0 ? await readHoldings() : [] };
}

export type Survey = Awaited<ReturnType<typeof survey>>;

export const nameOf = (row: { schema: string | null; name: string | null }) => ({
  schema: row.schema ?? "",
  name: row.name ?? "",
});
