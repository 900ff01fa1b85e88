import { useMemo } from "preact/hooks";
import { duration } from "../format";
import { Diagram, type Edge } from "../ui/diagram";
import { Meter } from "../ui/meter";
import { AdviceCard, type AdviceActions } from "./advice";
import { captionOf, rowsOf, type Step } from "./steps";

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
        const rows = node["Actual Rows"] ?? (measured ? 0 : node["Plan Rows"]);
        return { from: parent + 1, to: i + 1, label: rowsOf(node, measured), thickness: 1.5 + Math.min(Math.log10(rows + 1), 9) };
      }),
    [steps, measured],
  );
  const boxes = steps.map((step) => {
    const { node } = step;
    const [heading, detail] = captionOf(node);
    const time = node["Own Time"];
    return (
      <div key={node.Id} id={`step-${node.Id}`} class={`step card ${step.advice.length > 0 ? "advised" : ""}`}>
        <button aria-pressed={node === chosen?.node} onClick={() => onChoose(step)}>
          <span class="line">
            <strong class="clip">{heading}</strong>
            {node.Strategy && <span class="badge good">{node.Strategy}</span>}
            {measured && <span class="figure time">{time === undefined ? "not run" : duration(time)}</span>}
          </span>
          {detail && <code class="clip">{detail}</code>}
          <span class="unseen">{rowsOf(node, measured)}</span>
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
