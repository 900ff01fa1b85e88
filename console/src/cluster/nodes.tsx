import { bytes, number } from "../format";
import { keyOf, labelOf } from "../relations";
import { Icon } from "../ui/icon";
import { Meter } from "../ui/meter";
import { nameOf, type Survey } from "./survey";

/** A card for each node, with the share of each table's segments that it has loaded. */
export function Nodes({ nodes, tables, holdings }: Survey) {
  const stored = new Map(tables.map((table) => [keyOf(nameOf(table)), Number(table.stored)]));
  return (
    <div class="nodes">
      {nodes.map((node) => {
        const held = holdings.filter((holding) => holding.node === node.name);
        const state = node.bytes === null ? "not answering" : node.state;
        return (
          <article key={node.name} class="card node" aria-label={node.name ?? ""}>
            <div class="line">
              <Icon name="nodes" />
              <h3 class="clip">{node.name}</h3>
              {node.leads === "1" && <span class="badge">coordinator</span>}
              <span class={`badge ${state === "ready" ? "good" : "warn"}`}>{state}</span>
            </div>
            <dl>
              <dt>Roles</dt>
              <dd>{node.roles?.replaceAll(",", ", ")}</dd>
              <dt>Tier</dt>
              <dd>{node.tier}</dd>
              <dt>PostgreSQL</dt>
              <dd>{node.pg}</dd>
              <dt>Cached</dt>
              <dd>{node.bytes === null ? "–" : bytes(Number(node.bytes))}</dd>
            </dl>
            {held.length === 0 && <p class="muted">No segments are placed here.</p>}
            {held.length > 0 && (
              <ul aria-label="Loaded segments">
                {held.map((holding) => {
                  const name = nameOf(holding);
                  const all = stored.get(keyOf(name)) ?? Number(holding.segments);
                  return (
                    <li key={keyOf(name)} class="line">
                      <span class="clip">{labelOf(name)}</span>
                      <small>
                        {number(Number(holding.segments))} of {number(all)}
                      </small>
                      <Meter share={Number(holding.segments) / all} />
                    </li>
                  );
                })}
              </ul>
            )}
          </article>
        );
      })}
    </div>
  );
}
