import { useState } from "preact/hooks";
import type { Relation } from "../api/types";
import { useConsole } from "../context";
import { compact, when } from "../format";
import { keyOf, labelOf, matches, previewOf, userRelations } from "../relations";
import { Choice } from "../ui/choice";
import { Icon, kindIcons } from "../ui/icon";
import type { History } from "./history";

export function Sidebar({ history, onInsert }: { history: History; onInsert: (sql: string) => void }) {
  const [list, setList] = useState<"Tables" | "History">("Tables");
  const [filter, setFilter] = useState("");
  return (
    <aside class="sidebar" aria-label="Tables and history">
      <Choice label="List" options={["Tables", "History"]} value={list} onChange={setList} />
      <input
        type="search"
        placeholder="Filter"
        aria-label="Filter the list"
        value={filter}
        onInput={(e) => setFilter(e.currentTarget.value)}
      />
      <div class="list">
        {list === "Tables" ? <Tables filter={filter} onInsert={onInsert} /> : <Past filter={filter} history={history} />}
      </div>
    </aside>
  );
}

function Tables({ filter, onInsert }: { filter: string; onInsert: (sql: string) => void }) {
  const { catalog } = useConsole();
  const items = (all: Relation[]) =>
    all.filter((r) => matches(r, filter)).map((r) => <TableItem key={keyOf(r)} relation={r} onInsert={onInsert} />);
  const own = items(userRelations(catalog));
  const system = items(catalog.relations.filter((r) => r.kind === "system table"));
  return (
    <>
      {own.length > 0 ? own : <p class="muted">{filter ? "None of your tables matches." : "No tables yet."}</p>}
      {system.length > 0 && (
        <details class="system">
          <summary>
            <Icon name="next" />
            System tables
          </summary>
          {system}
        </details>
      )}
    </>
  );
}

function TableItem({ relation, onInsert }: { relation: Relation; onInsert: (sql: string) => void }) {
  const { run } = useConsole();
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(e) => setOpen(e.currentTarget.open)}>
      <summary title={`${labelOf(relation)}: ${relation.temporary ? "temporary " : ""}${relation.kind}`}>
        <Icon name={kindIcons[relation.kind]} />
        <span class="clip">{labelOf(relation)}</span>
        {relation.rows !== undefined && <small>{compact(relation.rows)}</small>}
      </summary>
      {open && (
        <div class="columns">
          {relation.columns.map((column) => (
            <button key={column.name} title={`Insert ${column.sql}`} onClick={() => onInsert(column.sql)}>
              <span class="clip">{column.name}</span>
              {column.key && <Icon name="key" label="primary key" />}
              <small>{column.type}</small>
            </button>
          ))}
          {relation.readable ? (
            <button class="link" onClick={() => run(previewOf(relation))}>
              Show rows
            </button>
          ) : (
            <p class="muted">You may not read this.</p>
          )}
        </div>
      )}
    </details>
  );
}

function Past({ filter, history }: { filter: string; history: History }) {
  const { edit } = useConsole();
  const entries = history.entries.filter((entry) => entry.sql.toLowerCase().includes(filter.trim().toLowerCase()));
  if (entries.length === 0)
    return <p class="muted">{filter ? "Nothing matches." : "What you run is listed here, in this browser only."}</p>;
  return (
    <>
      {entries.map((entry) => (
        <button key={entry.sql} class="past" title="Put in the editor" onClick={() => edit(entry.sql)}>
          <code>{entry.sql.slice(0, 300)}</code>
          <small>
            {when(entry.at)} {entry.failed && <span class="badge bad">failed</span>}
          </small>
        </button>
      ))}
      <button class="link" onClick={history.clear}>
        Clear the history
      </button>
    </>
  );
}
