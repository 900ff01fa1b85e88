import { useEffect, useMemo, useState } from "preact/hooks";
import type { Name, Relation } from "../api/types";
import { useConsole } from "../context";
import { number } from "../format";
import { Welcome } from "../query/welcome";
import { keyOf, labelOf, matches, userRelations } from "../relations";
import { Choice } from "../ui/choice";
import { Empty } from "../ui/empty";
import { Icon } from "../ui/icon";
import { Details } from "./details";
import { readLinks, relationshipsOf, type Relationship } from "./relationships";
import { SchemaDiagram } from "./schema";

/** A diagram of more tables is slow to lay out, and of no use. */
const maxDrawn = 120;

export function DataPage() {
  const { catalog, chooseFile } = useConsole();
  const [view, setView] = useState<"Diagram" | "List">("Diagram");
  const [filter, setFilter] = useState("");
  const [links, setLinks] = useState<Relationship[]>([]);
  const [chosenName, setChosen] = useState<Name>();
  useEffect(() => {
    readLinks().then(setLinks, () => undefined); // The declared keys are drawn without them.
  }, []);

  const all = useMemo(() => userRelations(catalog), [catalog]);
  const found = useMemo(() => all.filter((relation) => matches(relation, filter)), [all, filter]);
  const drawn = useMemo(() => found.slice(0, maxDrawn), [found]);
  const relationships = useMemo(() => relationshipsOf(all, links), [all, links]);
  const chosen = all.find((relation) => chosenName && keyOf(relation) === keyOf(chosenName));
  if (all.length === 0) return <Welcome />;

  const legend = (kind: Relationship["kind"], label: string) =>
    relationships.some((each) => each.kind === kind) && <span class={`legend by-${kind}`}>{label}</span>;
  return (
    <section class="pane">
      <div class="bar">
        <Choice label="View" options={["Diagram", "List"]} value={view} onChange={setView} />
        <input
          type="search"
          placeholder="Find a table or column"
          aria-label="Find a table or column"
          value={filter}
          onInput={(e) => setFilter(e.currentTarget.value)}
        />
        {view === "Diagram" && (
          <>
            {legend("key", "foreign key")}
            {legend("link", "joined in a query")}
            {legend("view", "view reads")}
            {found.length > maxDrawn && (
              <span class="badge warn">
                The first {maxDrawn} of {number(found.length)}
              </span>
            )}
          </>
        )}
        <span class="end">
          <span class="muted wide">Drop a CSV, JSON or Parquet file here, or</span>
          <button class="primary" onClick={chooseFile}>
            <Icon name="upload" />
            Load a file
          </button>
        </span>
      </div>
      <div class="beside">
        {found.length === 0 ? (
          <Empty icon="table" title="No table or column has such a name" />
        ) : view === "Diagram" ? (
          <SchemaDiagram relations={drawn} relationships={relationships} chosen={chosen} onChoose={setChosen} />
        ) : (
          <TableList relations={found} relationships={relationships} onChoose={setChosen} />
        )}
        {chosen && <Details relation={chosen} relationships={relationships} onChoose={setChosen} />}
      </div>
    </section>
  );
}

function TableList(props: { relations: Relation[]; relationships: Relationship[]; onChoose: (name: Name) => void }) {
  const targets = new Map<string, Set<string>>();
  for (const { from, to } of props.relationships)
    targets.set(keyOf(from), (targets.get(keyOf(from)) ?? new Set<string>()).add(labelOf(to)));
  return (
    <div class="outline">
      <table class="plain" aria-label="Tables">
        <thead>
          <tr>
            <th>Name</th>
            <th>Kind</th>
            <th class="number">Rows</th>
            <th class="number">Columns</th>
            <th>Leads to</th>
          </tr>
        </thead>
        <tbody>
          {props.relations.map((relation) => (
            <tr key={keyOf(relation)}>
              <th scope="row">
                <button class="link" onClick={() => props.onChoose(relation)}>
                  {labelOf(relation)}
                </button>
              </th>
              <td>{relation.kind}</td>
              <td class="number">{relation.rows === undefined ? "–" : number(relation.rows)}</td>
              <td class="number">{relation.columns.length}</td>
              <td>{[...(targets.get(keyOf(relation)) ?? [])].join(", ")}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
