import { useMemo } from "preact/hooks";
import { duration } from "../format";
import { Diagram, type Edge } from "../ui/diagram";
import { Meter } from "../ui/meter";
import { AdviceCard, type AdviceActions } from "./advice";
import { rowsOf, titleOf, type Step } from "./steps";

interface Props {
  steps: Step[];
  measured: boolean;
  chosen?: Step;
  onChoose: (step: Step) => void;
  actions: AdviceActions;
}

/** The share of the time from which a step stands out. */
const hotShare = 0.3;

/** A plan as a tree. Rows flow up it, along lines that are thicker for more. */
export function Picture({ steps, measured, chosen, onChoose, actions }: Props) {
  const edges = useMemo(
    () =>
      steps.map(({ node, parent }, i): Edge => {
        const rows = node["Actual Rows"] ?? node["Plan Rows"];
        return { from: parent + 1, to: i + 1, label: rowsOf(node), thickness: 1.5 + Math.min(Math.log10(rows + 1), 9) };
      }),
    [steps],
  );
  const boxes = steps.map((step) => {
    const { node } = step;
    const time = node["Own Time"];
    return (
      <div
        key={node.Id}
        id={`step-${node.Id}`}
        class={`step card ${node.Strategy ? "join" : ""} ${step.advice.length > 0 ? "advised" : ""}`}
      >
        <button aria-pressed={step === chosen} onClick={() => onChoose(step)}>
          <span class="line">
            <strong class="clip">{titleOf(node)}</strong>
            {node.Strategy && <span class="badge good">{node.Strategy}</span>}
            {measured && <span class="figure time">{time === undefined ? "never ran" : duration(time)}</span>}
          </span>
          {node.Details?.[0] && <code class="clip">{node.Details[0]}</code>}
          <span class="unseen">{rowsOf(node)}</span>
          {measured && <Meter share={step.share} tone={step.share >= hotShare ? "hot" : ""} />}
        </button>
        {step.advice.map((advice, i) => (
          <AdviceCard key={i} advice={advice} actions={actions} />
        ))}
      </div>
    );
  });
  return (
    <Diagram
      label="Picture of the plan"
      shape="tree"
      edges={edges}
      boxes={[
        <span key="result" class="badge">
          Result
        </span>,
        ...boxes,
      ]}
    />
  );
}
