import type { Advice, Plan, PlanNode } from "../api/types";
import { compact, counted } from "../format";

/** A node of a plan, with its place in the tree. */
export interface Step {
  node: PlanNode;
  /** The index of the step that takes its rows; -1 for the root. */
  parent: number;
  depth: number;
  /** Its part of the time of all steps, from 0 to 1. */
  share: number;
  advice: Advice[];
}

const timeUnder = (node: PlanNode): number =>
  (node.Plans ?? []).reduce((sum, input) => sum + timeUnder(input), node["Own Time"] ?? 0);

/** The share of the time below which a projection, which changes no row count, only lengthens a picture. */
const slightShare = 0.05;

/** Lists a plan's nodes, each before its inputs. */
export function stepsOf(plan: Plan | undefined, which: "all" | "telling"): Step[] {
  const steps: Step[] = [];
  const total = plan?.Plan ? timeUnder(plan.Plan) : 0;
  const visit = (node: PlanNode, parent: number, depth: number) => {
    const share = total > 0 ? (node["Own Time"] ?? 0) / total : 0;
    const advice = plan?.Advice.filter((each) => each.Node === node.Id) ?? [];
    const slight = node["Node Type"] === "Project" && node.Plans?.length === 1 && share < slightShare && advice.length === 0;
    const at = slight && which === "telling" ? parent : steps.push({ node, parent, depth, share, advice }) - 1;
    node.Plans?.forEach((input) => visit(input, at, depth + 1));
  };
  if (plan?.Plan) visit(plan.Plan, -1, 0);
  return steps;
}

export function rowsOf(node: PlanNode, measured: boolean): string {
  const actual = node["Actual Rows"];
  if (actual !== undefined) return counted(actual, "row");
  return measured ? "not read" : `about ${compact(Math.round(node["Plan Rows"]))}`;
}

/** A join's title ends in its strategy, which is shown apart. */
export function titleOf({ Title, Strategy }: PlanNode): string {
  return Strategy && Title.endsWith(`, ${Strategy}`) ? Title.slice(0, -Strategy.length - 2) : Title;
}

/** Returns a heading that fits a box, and the line under it. */
export function captionOf(node: PlanNode): [string, string | undefined] {
  const [kind, title] = [node["Node Type"], titleOf(node)];
  if (["Join", "Scan"].includes(kind) || !title.startsWith(`${kind} `)) return [title, node.Details?.[0]];
  return [
    kind,
    kind === "Aggregate" && node.Details?.[0]?.startsWith("group by") ? node.Details[0] : title.slice(kind.length + 1),
  ];
}

const strategies: Record<string, string> = {
  index: "It probes a stored join index, so nothing is built.",
  link: "It follows a link from each row to its match on a unique key. Later queries can reuse that.",
  build_left: "It builds a table of its left input, and streams the right through it.",
  build_right: "It builds a table of its right input, and streams the left through it.",
  symmetric: "It reads both inputs in turn, and builds on the one that ends first.",
  merge: "Both inputs come in key order, and are joined a slice at a time.",
  seek: "It walks the child's key for each parent, in order.",
};

export const explainStrategy = (strategy: string): string | undefined => strategies[strategy.replace(" ", "_")];
