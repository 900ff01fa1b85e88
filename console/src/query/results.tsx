import { useState } from "preact/hooks";
import type { Tab } from "../api/tab";
import type { Outcome, Run } from "../api/types";
import { counted, duration } from "../format";
import { FailureNote } from "../ui/failure";
import { Icon } from "../ui/icon";
import { ResultView } from "./result";
import { failureIn, type Answer } from "./runner";
import { Invitation } from "./welcome";

/** The most statements that are listed: a script's last. */
const maxListed = 200;

const verbs: Record<string, string> = { INSERT: "inserted", UPDATE: "updated", DELETE: "deleted", COPY: "copied" };

function summaryOf({ tag, failure }: Outcome): string {
  const [, command = "", rows] = /^(\w+) (?:0 )?(\d+)$/.exec(tag) ?? [];
  return failure ? "failed" : rows ? `${counted(Number(rows), "row")} ${verbs[command] ?? ""}`.trim() : tag;
}

/** What a script came to: its failure, its results, and a list of its statements. */
export function Results({ tab, answer }: { tab: Tab; answer?: Answer<Run> }) {
  const outcomes = answer?.reply?.outcomes ?? [];
  const failure = answer && failureIn(answer);
  const [chosen, setChosen] = useState(failure ? -1 : outcomes.findLastIndex((outcome) => outcome.result));
  if (!answer || (!failure && outcomes.length === 0)) return <Invitation />;

  const textOf = ({ from, to }: Outcome) => answer.source.sql.slice(from, Math.min(to, from + 200)).replace(/\s+/g, " ");
  const outcome = outcomes[chosen];
  const skipped = answer.reply?.skipped ?? 0;
  const firstListed = Math.max(outcomes.length - maxListed, 0);

  if (outcome?.result) {
    return (
      <ResultView key={chosen} tab={tab} result={outcome.result} milliseconds={outcome.milliseconds}>
        {outcomes.length > 1 && (
          <button onClick={() => setChosen(-1)}>
            <Icon name="previous" />
            Statement {chosen + 1} of {outcomes.length}
          </button>
        )}
      </ResultView>
    );
  }
  return (
    <div class="report">
      {failure && (
        <FailureNote failure={failure} place={answer.place}>
          {skipped > 0 && (
            <p class="muted">
              {skipped === 1 ? "The statement after it was" : `The ${skipped} statements after it were`} not run.
            </p>
          )}
        </FailureNote>
      )}
      {firstListed > 0 && <p class="muted">{counted(firstListed, "statement")} ran before these.</p>}
      {outcomes.length > (failure ? 1 : 0) && (
        <ol class="statements" aria-label="Statements" aria-live="polite">
          {outcomes.slice(firstListed).map((each, i) => (
            <li key={i} class={each.failure ? "failed" : ""}>
              <Icon name={each.failure ? "close" : "check"} />
              <code class="clip">{textOf(each)}</code>
              {each.result ? (
                <button class="link" onClick={() => setChosen(firstListed + i)}>
                  Show {each.result.first.whole ? counted(each.result.first.known, "row") : "rows"}
                </button>
              ) : (
                <span>{summaryOf(each)}</span>
              )}
              <span class="muted figure">{duration(each.milliseconds)}</span>
            </li>
          ))}
        </ol>
      )}
    </div>
  );
}
