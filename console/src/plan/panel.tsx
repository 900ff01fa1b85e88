import { bytes, duration, number } from "../format";
import { Icon } from "../ui/icon";
import { headingOf } from "./advice";
import { captionOf, explainStrategy, titleOf, type Step } from "./steps";

interface Props {
  steps: Step[];
  measured: boolean;
  chosen?: Step;
  onShow: (step: Step) => void;
}

/** Leads to the steps that deserve a look, and tells all about the chosen one. */
export function Panel({ steps, measured, chosen, onShow }: Props) {
  const advised = steps.flatMap((step) => step.advice.map((advice) => ({ step, advice })));
  const slowest = steps.toSorted((a, b) => b.share - a.share).slice(0, 3);
  const joins = steps.some((step) => step.node.Strategy);
  return (
    <aside class="panel" aria-label="About the plan">
      {(advised.length > 0 || (measured && joins)) && <h2>Join advice</h2>}
      {advised.map(({ step, advice }, i) => (
        <button key={i} class="item" onClick={() => onShow(step)}>
          <Icon name="advice" />
          <span class="clip">
            {headingOf(advice)}
            <code class="clip muted">{captionOf(step.node)[1]}</code>
          </span>
        </button>
      ))}
      {advised.length === 0 && measured && joins && <p class="muted">None for this query.</p>}
      {measured && <h2>Slowest steps</h2>}
      {measured &&
        slowest.map((step) => (
          <button key={step.node.Id} class="item" onClick={() => onShow(step)}>
            <span class="clip">{step.node.Title}</span>
            <small>{Math.round(step.share * 100)}%</small>
          </button>
        ))}
      <div aria-live="polite">{chosen ? <Facts step={chosen} /> : <p class="muted">Choose a step to see its details.</p>}</div>
    </aside>
  );
}

function Facts({ step: { node } }: { step: Step }) {
  const fact = (name: string, value: number | undefined, format: (n: number) => string) =>
    value !== undefined && (
      <>
        <dt>{name}</dt>
        <dd>{format(value)}</dd>
      </>
    );
  return (
    <>
      <h3>
        {titleOf(node)} {node.Strategy && <span class="badge good">{node.Strategy}</span>}
      </h3>
      {node.Strategy && <p class="muted">{explainStrategy(node.Strategy)}</p>}
      <dl>
        {fact("Rows", node["Actual Rows"], number)}
        {fact("Estimated rows", node["Plan Rows"], number)}
        {fact("Time, over all threads", node["Own Time"], duration)}
        {fact("Memory", node.Memory, bytes)}
      </dl>
      {node.Details && node.Details.length > 0 && <pre class="code">{node.Details.join("\n")}</pre>}
    </>
  );
}
