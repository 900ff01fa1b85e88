import { useState } from "preact/hooks";
import { failureOf } from "../api/client";
import { read, select } from "../api/read";
import type { Failure } from "../api/types";
import { duration } from "../format";
import { FailureNote } from "../ui/failure";
import { usePoll } from "../ui/poll";

const readQueries = () =>
  select(
    { id: "id", user: "user_name", application: "application", state: "state", elapsed: "elapsed_ms", sql: "left(query, 300)" },
    "FROM sys.queries WHERE state IN ('running', 'queued') AND application IS DISTINCT FROM 'console page' ORDER BY id LIMIT 1000",
  );

export function RunningQueries() {
  const { value: queries, failure } = usePoll(readQueries, 1500);
  const [refusal, setRefusal] = useState<Failure>();
  const cancel = (id: number) => void read(`SELECT cancel_query(${id})`).catch((error: unknown) => setRefusal(failureOf(error)));
  const problem = refusal ?? failure;
  return (
    <section aria-label="Running statements">
      <h2>Running on this node</h2>
      {problem && <FailureNote failure={problem} />}
      {queries?.length === 0 && <p class="card none muted">Nothing is running.</p>}
      {queries && queries.length > 0 && (
        <div class="card">
          <table class="plain">
            <thead>
              <tr>
                <th>Statement</th>
                <th>User</th>
                <th>State</th>
                <th class="number">Time</th>
                <th aria-label="Action" />
              </tr>
            </thead>
            <tbody>
              {queries.map((query) => (
                <tr key={query.id}>
                  <td>
                    <code>{query.sql}</code>
                  </td>
                  <td>
                    {query.user}
                    <small>{query.application}</small>
                  </td>
                  <td>
                    <span class={`badge ${query.state === "running" ? "good" : "warn"}`}>{query.state}</span>
                    {query.application === "console" && <small>or waiting to be paged</small>}
                  </td>
                  <td class="number">{duration(Number(query.elapsed))}</td>
                  <td class="number">
                    <button onClick={() => cancel(Number(query.id))}>Cancel</button>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </section>
  );
}
