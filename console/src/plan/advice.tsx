import type { Advice } from "../api/types";
import { Icon } from "../ui/icon";
import { once } from "../ui/once";

const headings: Record<string, string> = {
  unmatched: "Keys with no match",
  multiplies: "Rows are multiplied",
  "near keys": "Keys that nearly match",
  index: "An index would help",
  broadcast: "A broadcast would help",
  unchecked: "Keys were not checked",
};

export const headingOf = (advice: Advice) => headings[advice.Kind] ?? advice.Kind;

export interface AdviceActions {
  onRun: (sql: string) => void;
  onAppend: (sql: string) => void;
}

export function AdviceCard({ advice, actions }: { advice: Advice; actions: AdviceActions }) {
  const sql = advice.Statement;
  return (
    <div class="advice" role="note">
      <strong>
        <Icon name="advice" />
        {headingOf(advice)}
      </strong>
      <p>{advice.Text}</p>
      {sql && (
        <>
          <code>{sql}</code>
          <div class="actions">
            <button {...once(() => actions.onRun(sql))}>Run it</button>
            <button onClick={() => actions.onAppend(`${sql};`)}>Put in the editor</button>
          </div>
        </>
      )}
    </div>
  );
}
