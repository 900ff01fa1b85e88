import { useEffect, useState } from "preact/hooks";
import { failureOf } from "../api/client";
import { read } from "../api/read";
import type { Change, Failure, Grid, Name } from "../api/types";
import { watch } from "../api/watch";
import { sleep } from "../ui/poll";

const keptChanges = 50;
const retryMilliseconds = 2000;

export interface Following {
  total?: number;
  added: number;
  removed: number;
  /** A sample, the latest first. */
  changes: Change[];
  grid?: Grid;
  /** The rows of the grid, as JSON, that the one before it lacked. */
  fresh: Set<string>;
  failure?: Failure;
}

/** Follows a view's commits, and runs a query of it again after each. A slow query runs less often. */
export function useFollowing({ schema, name }: Name, sql: string, paused: boolean, onFailure: () => void): Following {
  const [state, setState] = useState<Following>({ added: 0, removed: 0, changes: [], fresh: new Set() });
  useEffect(() => {
    if (paused) return;
    const ended = new AbortController();
    const update = (change: (old: Following) => Partial<Following>) =>
      ended.signal.aborted || setState((old) => ({ ...old, ...change(old) }));
    const fail = (error: unknown) => update(() => ({ failure: failureOf(error) }));
    const reading = { wanted: false, busy: false, before: undefined as Set<string> | undefined };

    async function refresh() {
      reading.wanted = true;
      if (reading.busy) return;
      for (reading.busy = true; reading.wanted;) {
        reading.wanted = false;
        const started = performance.now();
        await read(sql, ended.signal).then((grid) => {
          const rows = grid.rows.map((row) => JSON.stringify(row));
          const fresh = new Set(rows.filter((row) => reading.before && !reading.before.has(row)));
          reading.before = new Set(rows);
          update(() => ({ grid, fresh, failure: undefined }));
        }, fail);
        await sleep(3 * (performance.now() - started));
      }
      reading.busy = false;
    }

    void (async () => {
      while (!ended.signal.aborted) {
        let first = true;
        await watch({ schema, name }, ended.signal, (news) => {
          update((old) => ({
            total: news.rows,
            added: old.added + news.added,
            removed: old.removed + news.removed,
            changes: [...(news.samples ?? []).toReversed(), ...old.changes].slice(0, keptChanges),
          }));
          if (first || news.added + news.removed > 0) void refresh();
          first = false;
        }).catch(fail);
        onFailure();
        await sleep(retryMilliseconds);
      }
    })();
    return () => ended.abort();
  }, [schema, name, sql, paused, onFailure]);
  return state;
}
