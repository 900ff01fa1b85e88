import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Failure } from "../api/types";
import { duration } from "../format";
import { apart, failureIn, type Runner } from "../query/runner";
import { go } from "../route";
import { Choice } from "../ui/choice";
import { Empty } from "../ui/empty";
import { FailureNote } from "../ui/failure";
import type { AdviceActions } from "./advice";
import { Outline } from "./outline";
import { Panel } from "./panel";
import { Picture } from "./picture";
import { stepsOf, type Step } from "./steps";

interface Props {
  runner: Runner;
  onExplain: () => void;
  onAppend: (sql: string) => void;
}

export function PlanPane({ runner, onExplain, onAppend }: Props) {
  const answer = runner.lastPlan;
  const plan = answer?.reply?.plan?.[0];
  const steps = useMemo(() => stepsOf(plan, "telling"), [plan]);
  const [view, setView] = useState<"Picture" | "Outline">("Picture");
  const [chosen, setChosen] = useState<Step>();
  const [followed, setFollowed] = useState<{ sql: string; failure?: Failure }>();
  const pane = (content: ComponentChildren) => (
    <section class="pane" aria-label="Plan" aria-busy={runner.busy}>
      {content}
    </section>
  );

  const failure = answer?.failure ?? answer?.reply?.failure;
  if (failure) return pane(<FailureNote failure={failure} place={answer?.place} />);
  if (!answer?.reply || !plan) {
    return pane(
      <Empty icon="plan" title="See how a query runs">
        <p>Explain draws the statement at the cursor: the rows between its steps, the time in each, and advice on its joins.</p>
        <button onClick={onExplain}>Explain it</button>
      </Empty>,
    );
  }
  if (steps.length === 0) return pane(<Empty icon="plan" title="This statement has no steps to draw" />);

  const { measured, writes } = answer.reply;
  const actions: AdviceActions = {
    onAppend,
    onRun(sql) {
      void runner.run(apart(sql)).then((done) => {
        if (done?.reply?.outcomes.some((outcome) => outcome.result)) go("query");
        else if (done) setFollowed({ sql, failure: failureIn(done) });
      });
    },
  };

  function show(step: Step) {
    setChosen(step);
    const element = document.getElementById(`step-${step.node.Id}`);
    element?.querySelector("button")?.focus({ preventScroll: true });
    element?.scrollIntoView({ block: "center", inline: "center" });
  }

  const drawing = pane(
    <>
      <div class="bar">
        <Choice label="View" options={["Picture", "Outline"]} value={view} onChange={setView} />
        <span role="status" class="figure">
          {measured ? `Ran in ${duration(plan["Execution Time"] ?? 0)}` : "Estimates only"}{" "}
          <span class="muted">
            {measured && `after ${duration(plan["Planning Time"] ?? 0)} of planning`}
            {writes && (measured ? ", and was rolled back" : "as this statement may write")}
          </span>
        </span>
        {writes && !measured && <button onClick={() => void runner.explain(answer.source, "all")}>Run it, then roll back</button>}
      </div>
      {followed?.failure && <FailureNote failure={followed.failure} />}
      {followed && !followed.failure && (
        <div class="note good line" role="status">
          <span class="clip">
            Done: <code>{followed.sql}</code>
          </span>
          <button onClick={() => void runner.explain(answer.source, "queries")}>Explain again</button>
        </div>
      )}
      {view === "Picture" ? (
        <Picture {...{ steps, measured, chosen, actions }} onChoose={setChosen} />
      ) : (
        <Outline steps={stepsOf(plan, "all")} actions={actions} />
      )}
    </>,
  );
  return (
    <>
      {drawing}
      <Panel {...{ steps, measured, chosen }} onShow={show} />
    </>
  );
}
