import { bytes, duration, number } from "../format";
import { AdviceCard, type AdviceActions } from "./advice";
import type { Step } from "./steps";

const shown = (value: number | undefined, format: (n: number) => string) => (value === undefined ? "–" : format(value));

/** All that the picture of a plan says, as a table. */
export function Outline({ steps, actions }: { steps: Step[]; actions: AdviceActions }) {
  return (
    <div class="outline" tabIndex={0} role="group" aria-label="Outline of the plan">
      <table class="plain">
        <thead>
          <tr>
            <th>Step</th>
            <th class="number">Rows</th>
            <th class="number">Estimate</th>
            <th class="number">Time</th>
            <th class="number">Memory</th>
          </tr>
        </thead>
        <tbody>
          {steps.map(({ node, depth, advice }) => (
            <tr key={node.Id} id={`step-${node.Id}`}>
              <th scope="row" style={{ paddingLeft: `${14 + 20 * depth}px` }}>
                <span class="unseen">Level {depth + 1}: </span>
                {node.Title}
                {node.Details?.map((detail, i) => (
                  <code key={i}>{detail}</code>
                ))}
                {advice.map((each, i) => (
                  <AdviceCard key={i} advice={each} actions={actions} />
                ))}
              </th>
              <td class="number">{shown(node["Actual Rows"], number)}</td>
              <td class="number">{number(node["Plan Rows"])}</td>
              <td class="number">{shown(node["Own Time"], duration)}</td>
              <td class="number">{shown(node.Memory, bytes)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
