import type { ComponentChildren } from "preact";
import { bytes, counted, number } from "../format";
import { keyOf, labelOf } from "../relations";
import { FailureNote } from "../ui/failure";
import { Meter } from "../ui/meter";
import { usePoll } from "../ui/poll";
import { Nodes } from "./nodes";
import { RunningQueries } from "./queries";
import { nameOf, survey, type Survey } from "./survey";

export function ClusterPage() {
  const { value, failure } = usePoll(survey, 4000);
  return (
    <div class="page">
      {failure && <FailureNote failure={failure} />}
      {value && (
        <>
          <Summary {...value} />
          {value.nodes.length > 0 && (
            <section aria-label="Nodes">
              <h2>Nodes</h2>
              <Nodes {...value} />
            </section>
          )}
          <RunningQueries />
          {value.tables.length > 0 && <Storage {...value} />}
        </>
      )}
    </div>
  );
}

function Figure({ label, value, children }: { label: string; value: string; children: ComponentChildren }) {
  return (
    <div class="card">
      <span class="muted">{label}</span>
      <strong class="clip" title={value}>
        {value}
      </strong>
      <small>{children}</small>
    </div>
  );
}

function Summary({ server, nodes, tables }: Survey) {
  const tiers = new Set(nodes.filter((node) => node.roles?.includes("data")).map((node) => node.tier));
  return (
    <section class="figures" aria-label="Summary">
      {nodes.length > 0 ? (
        <Figure label="Cluster" value={counted(nodes.length, "node")}>
          with data in {counted(tiers.size, "tier")}
        </Figure>
      ) : (
        <Figure label="Cluster" value="A single node">
          <code>--etcd</code> makes a cluster
        </Figure>
      )}
      <Figure label="Stored" value={bytes(tables.reduce((sum, table) => sum + Number(table.bytes), 0))}>
        in {counted(tables.length, "table")}
      </Figure>
      <Figure label="This node’s memory" value={bytes(server.memoryUsed)}>
        {server.memoryLimit > 0 ? `of ${bytes(server.memoryLimit)}` : "with no limit"}
        {server.tempBytes > 0 && `, and ${bytes(server.tempBytes)} on disk`}
      </Figure>
      <Figure label="Version" value={server.version}>
        <a href="console/assets/licenses.txt" target="_blank" rel="noreferrer">
          The console’s libraries
        </a>
      </Figure>
    </section>
  );
}

function Storage({ nodes, tables }: Survey) {
  const clustered = nodes.length > 0;
  return (
    <section aria-label="Storage">
      <h2>Storage</h2>
      <div class="card">
        <table class="plain">
          <thead>
            <tr>
              <th>Table</th>
              {clustered && <th>Rule</th>}
              {clustered && <th class="number">Copies loaded</th>}
              <th class="number">Rows</th>
              <th class="number">Segments</th>
              <th class="number">Size</th>
            </tr>
          </thead>
          <tbody>
            {tables.map((table) => (
              <tr key={keyOf(nameOf(table))}>
                <th scope="row">{labelOf(nameOf(table))}</th>
                {clustered && <td>{table.rules}</td>}
                {clustered && <td class="number">{table.copies ?? "on every node"}</td>}
                <td class="number">{number(Number(table.rows))}</td>
                <td class="number">{number(Number(table.segments))}</td>
                <td class="number">
                  {bytes(Number(table.bytes))} <Meter share={Number(table.bytes) / Number(tables[0]?.bytes)} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
