import { useEffect, useState } from "preact/hooks";
import type { Tab } from "../api/tab";
import { commandKey, duration } from "../format";
import { Icon } from "../ui/icon";
import { Meter } from "../ui/meter";
import { once } from "../ui/once";
import { usePoll } from "../ui/poll";
import { apart, type Runner } from "./runner";

interface Props {
  tab: Tab;
  runner: Runner;
  planning: boolean;
  measures: boolean;
  onRun: () => void;
  onExplain: () => void;
  onMeasures: (measures: boolean) => void;
}

/** A statement that ends sooner shows no progress, which would only flicker. */
const patience = 200;

export function Toolbar({ tab, runner, planning, measures, onRun, onExplain, onMeasures }: Props) {
  const { busy, transaction } = runner;
  const [slow, setSlow] = useState(false);
  useEffect(() => {
    setSlow(false);
    const timer = setTimeout(() => setSlow(busy), patience);
    return () => clearTimeout(timer);
  }, [busy]);
  const waiting = busy && slow;
  const end = (sql: string) => () => void runner.run(apart(sql), false);

  return (
    <div class="bar">
      <button
        class={planning ? "" : "primary"}
        aria-disabled={waiting}
        title="Run the selection, or else everything"
        {...once(onRun)}
      >
        <Icon name="run" />
        Run <kbd aria-hidden="true">{commandKey} ↵</kbd>
      </button>
      <button
        class={planning ? "primary" : ""}
        aria-disabled={waiting}
        title="Draw the plan of the statement at the cursor"
        onClick={onExplain}
      >
        <Icon name="plan" />
        Explain <kbd aria-hidden="true">{commandKey} ⇧ ↵</kbd>
      </button>
      {planning && (
        <label class="check" title="Run the query, for its true rows and times and for advice">
          <input type="checkbox" checked={measures} onChange={(e) => onMeasures(e.currentTarget.checked)} />
          Measure
        </label>
      )}
      {waiting && <Running tab={tab} />}
      {transaction !== "none" && (
        <span class="end" role="group" aria-label="Transaction">
          <span class={transaction === "open" ? "badge warn" : "badge bad"}>
            {transaction === "open" ? "In a transaction" : "The transaction has failed"}
          </span>
          {transaction === "open" && <button onClick={end("COMMIT")}>Commit</button>}
          <button onClick={end("ROLLBACK")}>Roll back</button>
        </span>
      )}
    </div>
  );
}

function Running({ tab }: { tab: Tab }) {
  const [started] = useState(() => performance.now() - patience);
  const { value: share = 0 } = usePoll(tab.progress, 250);
  useEffect(() => {
    // The editor and the dialogs take the key first, if they have a use for it.
    const onKeyDown = (event: KeyboardEvent) => {
      const meant = !event.defaultPrevented && !document.querySelector("dialog[open], .workbench[hidden]");
      if (event.key === "Escape" && meant) tab.cancel();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [tab]);
  return (
    <>
      <button onClick={tab.cancel}>
        <Icon name="stop" />
        Cancel <kbd aria-hidden="true">Esc</kbd>
      </button>
      <Meter share={share} />
      <span class="muted figure">{duration(performance.now() - started)}</span>
    </>
  );
}
