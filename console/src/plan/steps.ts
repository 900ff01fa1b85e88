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

/** Lists a plan's nodes, each before its inputs. */
export function stepsOf(plan: Plan): Step[] {
  const steps: Step[] = [];
  const visit = (node: PlanNode, parent: number, depth: number) => {
    const at = steps.push({ node, parent, depth, share: 0, advice: plan.Advice.filter((a) => a.Node === node.Id) }) - 1;
    node.Plans?.forEach((input) => visit(input, at, depth + 1));
  };
  if (plan.Plan) visit(plan.Plan, -1, 0);
  const total = steps.reduce((sum, step) => sum + (step.node["Own Time"] ?? 0), 0);
  return steps.map((step) => ({ ...step, share: total > 0 ? (step.node["Own Time"] ?? 0) / total : 0 }));
}

export function rowsOf(node: PlanNode): string {
  const actual = node["Actual Rows"];
  return actual === undefined ? `about ${compact(Math.round(node["Plan Rows"]))}` : counted(actual, "row");
}

/** A join's title ends in its strategy, which is shown apart. */
export function titleOf({ Title, Strategy }: PlanNode): string {
  return Strategy && Title.endsWith(`, ${Strategy}`) ? Title.slice(0, -Strategy.length - 2) : Title;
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
