import { useCallback } from "preact/hooks";
import { literal, read } from "../api/read";
import type { Cell, Grid } from "../api/types";
import { useConsole } from "../context";
import { contentOf } from "../ui/cell";
import { FailureNote } from "../ui/failure";
import { DataGrid } from "../ui/grid";
import { usePoll } from "../ui/poll";

const shownMessages = 50;

/** Shows a bytea as text, if it is that. */
function legible(cell: Cell): Cell {
  if (cell === null) return null;
  const { text: hex, wholeBytes } = contentOf(cell);
  const raw = Uint8Array.from(hex.slice(2).match(/../g) ?? [], (pair) => parseInt(pair, 16));
  try {
    return raw.includes(0)
      ? cell
      : new TextDecoder("utf-8", { fatal: true }).decode(raw, { stream: true }) + (wholeBytes ? "…" : "");
  } catch {
    return cell;
  }
}

async function readRejected(sql: string): Promise<Grid> {
  const { columns, rows } = await read(`${sql} LIMIT ${shownMessages}`);
  return { columns, rows: rows.map((row) => row.map((cell, i) => (columns[i]?.type === "bytea" ? legible(cell) : cell))) };
}

export function Rejected({ subscription, count }: { subscription: string; count: number }) {
  const { server, run } = useConsole();
  const sql = `SELECT error, value, key, partition, "offset", rejected_at, error_code
FROM sys.rejected_messages WHERE subscription = ${literal(subscription)}
ORDER BY rejected_at DESC, partition, "offset" DESC`;
  const { value, failure } = usePoll(
    useCallback(() => readRejected(sql), [sql]),
    3000,
  );
  return (
    <section aria-label="Rejected messages">
      <div class="line">
        <h2 class="clip">
          Rejected messages <span class="muted">of {subscription}</span>
        </h2>
        {server.superuser && count > shownMessages && (
          <button class="link" onClick={() => run(`${sql};`)}>
            Query more than the latest {shownMessages}
          </button>
        )}
      </div>
      {failure && <FailureNote failure={failure} />}
      {!server.superuser && <p class="muted">Only a superuser may see them, as they can hold anything.</p>}
      {server.superuser && value && (
        <div class="card rows">
          <DataGrid label="Rejected messages" {...value} />
        </div>
      )}
    </section>
  );
}
