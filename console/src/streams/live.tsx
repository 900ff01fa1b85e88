import { useState } from "preact/hooks";
import type { Relation } from "../api/types";
import { useConsole } from "../context";
import { counted, number } from "../format";
import { keyOf, labelOf } from "../relations";
import { Choice } from "../ui/choice";
import { Empty } from "../ui/empty";
import { FailureNote } from "../ui/failure";
import { DataGrid, type Sorting } from "../ui/grid";
import { useFollowing } from "./follow";

const shownRows = 100;

export function LiveViews() {
  const { catalog, edit } = useConsole();
  const [chosen, setChosen] = useState("");
  const followable = catalog.relations.filter((r) => r.readable && !r.temporary);
  const views = followable.filter((r) => r.kind === "materialized view");
  const tables = followable.filter((r) => r.kind === "table");
  const shown = followable.find((r) => keyOf(r) === chosen) ?? views[0];
  const base = tables.find((r) => r.writable);
  const group = (label: string, relations: Relation[]) =>
    relations.length > 0 && (
      <optgroup label={label}>
        {relations.map((r) => (
          <option key={keyOf(r)} value={keyOf(r)}>
            {labelOf(r)}
          </option>
        ))}
      </optgroup>
    );
  return (
    <section aria-label="Live views">
      <div class="line">
        <h2>Live views</h2>
        {views.length + tables.length > 0 && (
          <select
            aria-label="View or table to follow"
            value={shown ? keyOf(shown) : ""}
            onChange={(e) => setChosen(e.currentTarget.value)}
          >
            {!shown && <option value="">Follow a table…</option>}
            {group("Materialized views", views)}
            {group("Tables", tables)}
          </select>
        )}
      </div>
      {shown ? (
        <LiveView key={keyOf(shown)} relation={shown} />
      ) : (
        <div class="card">
          <Empty icon="live" title="There is no materialized view to follow">
            <p>A materialized view commits with each write to its tables, and you can watch it change here.</p>
            {base && (
              <button onClick={() => edit(`CREATE MATERIALIZED VIEW totals AS\nSELECT count(*) AS total FROM ${base.sql};`)}>
                Write a view
              </button>
            )}
          </Empty>
        </div>
      )}
    </section>
  );
}

function LiveView({ relation }: { relation: Relation }) {
  const { refreshCatalog } = useConsole();
  const [view, setView] = useState<"Rows" | "Changes">("Rows");
  const [paused, setPaused] = useState(false);
  const [sorting, setSorting] = useState<Sorting>({ column: 0, descending: false });
  const by = relation.columns[sorting.column];
  const key = by && (by.type.startsWith("json") ? `${by.sql}::text` : by.sql); // json has no order
  const order = key ? `ORDER BY ${key} ${sorting.descending ? "DESC" : "ASC"}` : "";
  const live = useFollowing(relation, `SELECT * FROM ${relation.sql} ${order} LIMIT ${shownRows}`, paused, refreshCatalog);
  const { grid, changes, total = 0 } = live;
  const sort = (column: number) => setSorting({ column, descending: column === sorting.column && !sorting.descending });
  const [tone, state] = paused
    ? ["", "paused"]
    : live.failure
      ? ["warn", "retrying"]
      : grid
        ? ["good", "live"]
        : ["", "starting"];

  return (
    <div class="card rows">
      <div class="bar">
        <Choice label="View" options={["Rows", "Changes"]} value={view} onChange={setView} />
        <span class={`badge ${tone}`}>{state}</span>
        {grid && (
          <span class="figure">
            {total > shownRows && `The first ${shownRows} of `}
            {counted(total, "row")}{" "}
            <span class="muted">
              · {number(live.added)} added and {number(live.removed)} removed while you watched
            </span>
          </span>
        )}
        <span class="end">
          <button onClick={() => setPaused(!paused)}>{paused ? "Resume" : "Pause"}</button>
        </span>
      </div>
      {live.failure && <FailureNote failure={live.failure} />}
      {grid && view === "Rows" && (
        <DataGrid
          label="Live rows"
          {...grid}
          sorting={sorting}
          onSort={sort}
          mark={(at) => ({ class: live.fresh.has(JSON.stringify(grid.rows[at])) ? "added" : "" })}
        />
      )}
      {grid && view === "Changes" && (
        <DataGrid
          label="Latest changes"
          columns={grid.columns}
          rows={changes.map((change) => change.row)}
          mark={(at) => (changes[at]?.added ? { head: "added", class: "added" } : { head: "removed", class: "removed" })}
        />
      )}
    </div>
  );
}
