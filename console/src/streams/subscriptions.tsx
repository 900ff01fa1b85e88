import { useCallback, useState } from "preact/hooks";
import { select } from "../api/read";
import { useConsole } from "../context";
import { bytes, compact, number } from "../format";
import { Empty } from "../ui/empty";
import { FailureNote } from "../ui/failure";
import { usePoll } from "../ui/poll";
import { Rejected } from "./rejected";

const example = `-- Name your broker, topic and columns, and then run this.
CREATE TABLE events (id bigint PRIMARY KEY, name text, at timestamptz);
CREATE SUBSCRIPTION events_in CONNECTION 'kafka://127.0.0.1:9092' PUBLICATION events
  WITH (table = 'events', format = 'json');`;

const tones: Record<string, string> = { running: "good", retrying: "warn", stopped: "bad" };
const keptSamples = 40;
/** A rate is over so many samples. */
const rateSamples = 5;

interface Sample {
  at: number;
  lag: number;
  messages: number;
}

const readSubscriptions = () =>
  select(
    {
      name: "name",
      state: "state",
      lag: "lag",
      messages: "messages",
      rejected: "rejected",
      error: "error",
      topic: "topic",
      publications: "publications",
      table: "table_name",
      field: "table_field",
      node: "node",
    },
    "FROM sys.subscriptions ORDER BY name",
  );

function rateOf(samples: Sample[]): string {
  const [first, last] = [samples.slice(-rateSamples)[0], samples.at(-1)];
  if (!first || !last || first === last) return "–";
  return `${compact(Math.round(Math.max(((last.messages - first.messages) * 1000) / (last.at - first.at), 0)))}/s`;
}

function LagLine({ samples }: { samples: Sample[] }) {
  const most = Math.max(...samples.map((sample) => sample.lag), 1);
  const points = samples.map((sample, i) => `${(keptSamples - samples.length + i) * 2},${17 - (16 * sample.lag) / most}`);
  return (
    <svg class="spark" viewBox="0 0 80 18" aria-hidden="true">
      <polyline points={points.join(" ")} />
    </svg>
  );
}

export function Subscriptions() {
  const { server, edit } = useConsole();
  const [past] = useState(() => new Map<string | null, Sample[]>());
  const [chosen, setChosen] = useState<string | null>(null);
  const ask = useCallback(async () => {
    const all = await readSubscriptions();
    return all.map((row) => {
      const sample = { at: performance.now(), lag: Number(row.lag), messages: Number(row.messages) };
      const samples = [...(past.get(row.name) ?? []), sample].slice(-keptSamples);
      past.set(row.name, samples);
      return { ...row, samples };
    });
  }, [past]);
  const { value: all, failure } = usePoll(ask, 1500);
  const troubled = all?.filter((row) => Number(row.rejected) > 0) ?? [];
  const shown = troubled.find((row) => row.name === chosen) ?? troubled[0];

  return (
    <>
      <section aria-label="Subscriptions">
        <h2>Subscriptions</h2>
        {failure && <FailureNote failure={failure} />}
        {all?.length === 0 && (
          <div class="card">
            <Empty icon="download" title="Nothing is streaming in">
              <p>A subscription reads a Kafka topic into tables, or follows PostgreSQL’s, each change exactly once.</p>
              {server.superuser && <button onClick={() => edit(example)}>Write a subscription</button>}
            </Empty>
          </div>
        )}
        {all && all.length > 0 && (
          <div class="card">
            <table class="plain">
              <thead>
                <tr>
                  <th>Name</th>
                  <th>State</th>
                  <th class="number">Lag</th>
                  <th class="number">Rate</th>
                  <th class="number">Messages</th>
                  <th class="number">Rejected</th>
                </tr>
              </thead>
              <tbody>
                {all.map((row) => (
                  <tr key={row.name}>
                    <th scope="row">
                      {row.name}
                      <small>
                        {row.topic ?? row.publications ?? "a poll"} →{" "}
                        {row.table ?? (row.field ? `the table in “${row.field}”` : "its tables")}
                        {row.node && `, on ${row.node}`}
                      </small>
                    </th>
                    <td>
                      <span class={`badge ${tones[row.state ?? ""] ?? ""}`}>{row.state}</span>
                      {row.error && <small>{row.error}</small>}
                    </td>
                    <td class="number">
                      {row.lag !== null && <LagLine samples={row.samples} />}
                      {row.lag === null ? "–" : (row.publications ? bytes : number)(Number(row.lag))}
                    </td>
                    <td class="number">{rateOf(row.samples)}</td>
                    <td class="number">{number(Number(row.messages))}</td>
                    <td class="number">
                      {troubled.includes(row) ? (
                        <button class="link bad" title="Show the rejected messages" onClick={() => setChosen(row.name)}>
                          {number(Number(row.rejected))}
                        </button>
                      ) : (
                        0
                      )}
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        )}
      </section>
      {shown?.name && <Rejected key={shown.name} subscription={shown.name} count={Number(shown.rejected)} />}
    </>
  );
}
