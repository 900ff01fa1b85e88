import { useEffect, useState } from "preact/hooks";
import { failureOf } from "../api/client";
import type { Failure } from "../api/types";

export const sleep = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export interface Polled<Value> {
  value?: Value;
  /** Is that of the last try. The value is then an older one. */
  failure?: Failure;
}

/** Asks again and again while the page can be seen, and starts afresh when ask changes. */
export function usePoll<Value>(ask: () => Promise<Value>, milliseconds: number): Polled<Value> {
  const [state, setState] = useState<Polled<Value> & { of?: unknown }>({});
  useEffect(() => {
    const ended = new AbortController();
    const once = () =>
      ask().then(
        (value) => ended.signal.aborted || setState({ value, of: ask }),
        (error: unknown) =>
          ended.signal.aborted || setState((old) => ({ ...(old.of === ask && old), failure: failureOf(error), of: ask })),
      );
    void (async () => {
      for (let first = true; !ended.signal.aborted; first = false) {
        if (first || !document.hidden) await once();
        await sleep(milliseconds);
      }
    })();
    return () => ended.abort();
  }, [ask, milliseconds]);
  return state.of === ask ? state : {};
}
