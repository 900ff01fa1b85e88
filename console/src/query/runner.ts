import type { RefObject } from "preact";
import { useRef, useState } from "preact/hooks";
import { failureOf } from "../api/client";
import type { Tab } from "../api/tab";
import type { Explanation, Failure, Measure, Run, Span, State } from "../api/types";
import { useConsole } from "../context";
import { isCancel } from "../ui/failure";
import type { Editor, Excerpt } from "./editor";
import type { History } from "./history";

/** A reply, or else why there is none, with what was asked. */
export interface Answer<Reply> {
  serial: number;
  source: Excerpt;
  reply?: Reply;
  failure?: Failure;
  /** Where in the editor a statement failed. */
  place?: string;
}

export interface Runner {
  busy: boolean;
  transaction: State["transaction"];
  lastRun?: Answer<Run>;
  lastPlan?: Answer<Explanation>;
  /** Gives nothing while another statement runs. */
  run: (source: Excerpt, remember?: boolean) => Promise<Answer<Run> | undefined>;
  explain: (source: Excerpt, measure: Measure) => Promise<void>;
  /** Rolls back, and leaves the last answer on show. */
  abandon: () => Promise<void>;
}

/** Stands for SQL that is not in the editor. */
export const apart = (sql: string): Excerpt => ({ sql, offset: Infinity, cursor: 0 });

export const failureIn = (answer: Answer<Run>) => answer.failure ?? answer.reply?.outcomes.at(-1)?.failure;

/** Runs one script or plan at a time, and keeps the last of each. */
export function useRunner(tab: Tab, editor: RefObject<Editor | null>, history: History): Runner {
  const { refreshCatalog } = useConsole();
  const [busy, setBusy] = useState(false);
  const [transaction, setTransaction] = useState<State["transaction"]>("none");
  const [lastRun, setLastRun] = useState<Answer<Run>>();
  const [lastPlan, setLastPlan] = useState<Answer<Explanation>>();
  const work = useRef({ running: false, serial: 0 }).current;

  async function ask<Reply extends { state: State }>(source: Excerpt, send: () => Promise<Reply>): Promise<Answer<Reply>> {
    work.running = true;
    setBusy(true);
    editor.current?.unmark();
    const answer: Answer<Reply> = { serial: ++work.serial, source };
    try {
      answer.reply = await send();
      setTransaction(answer.reply.state.transaction);
    } catch (error) {
      answer.failure = failureOf(error);
      if (!tab.isOpen) setTransaction("none");
    }
    work.running = false;
    setBusy(false);
    return answer;
  }

  function mark(source: Excerpt, statement?: Span & { failure?: Failure }) {
    return statement?.failure && !isCancel(statement.failure)
      ? editor.current?.mark(source, statement, statement.failure)
      : undefined;
  }

  return {
    busy,
    transaction,
    lastRun,
    lastPlan,
    async run(source, remember = true) {
      if (work.running) return undefined;
      const answer = await ask(source, () => tab.run(source.sql));
      setLastRun({ ...answer, place: mark(source, answer.reply?.outcomes.at(-1)) });
      if (remember && answer.reply?.outcomes.length && !answer.reply.secret)
        history.add(source.sql, failureIn(answer) !== undefined);
      refreshCatalog();
      return answer;
    },
    async explain(source, measure) {
      if (work.running) return;
      const answer = await ask(source, () => tab.explain(source.sql, source.cursor, measure));
      setLastPlan({ ...answer, place: mark(source, answer.reply) });
    },
    async abandon() {
      await ask(apart(""), () => tab.run("ROLLBACK"));
    },
  };
}
