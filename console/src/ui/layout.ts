import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel, type Point } from "@dagrejs/dagre";

export interface Size {
  width: number;
  height: number;
}

export interface Link {
  from: number;
  to: number;
  label?: string;
}

export interface Layout extends Size {
  /** The top left corner of each box. */
  corners: Point[];
  lines: { path: string; label: Point }[];
}

/** A tree grows down, and keeps the order of its links. A graph runs from left to right. */
export type Shape = "tree" | "graph";

const margin = 28;
const labelCharacterWidth = 6.5;

/** Rounds the corners of a line through some points. */
function pathThrough(points: Point[]): string {
  return points
    .map((point, i) => {
      const next = points[i + 1];
      if (i === 0 || !next) return `${i === 0 ? "M" : "L"}${point.x} ${point.y}`;
      const end = i === points.length - 2 ? next : { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 };
      return `Q${point.x} ${point.y} ${end.x} ${end.y}`;
    })
    .join("");
}

function branch(parent: NodeLabel, child: NodeLabel, side: number): Layout["lines"][number] {
  const from = { x: (parent.x ?? 0) + side * parent.width * 0.5, y: (parent.y ?? 0) + parent.height / 2 };
  const to = { x: child.x ?? 0, y: (child.y ?? 0) - child.height / 2 };
  const middle = (from.y + to.y) / 2;
  return {
    path: `M${from.x} ${from.y}C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${to.y}`,
    label: { x: (from.x + to.x) / 2, y: middle },
  };
}

/** Draws one of the links from a box to itself on its top, as dagre sends them astray. */
function loop(box: NodeLabel, number: number): Layout["lines"][number] {
  const [x, y] = [(box.x ?? 0) + box.width / 2 - 40 - 70 * (number % 3), (box.y ?? 0) - box.height / 2];
  return { path: `M${x + 22} ${y}C${x + 22} ${y - 26} ${x - 22} ${y - 26} ${x - 22} ${y}`, label: { x, y: y - 20 } };
}

/** Places boxes and the links between them. Those with no link go in rows below the rest. */
export function arrange(sizes: Size[], links: Link[], shape: Shape, room: number): Layout {
  const tree = shape === "tree";
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({
    rankdir: tree ? "TB" : "LR",
    rankalign: tree ? "top" : "center",
    nodesep: margin,
    ranksep: tree ? 30 : 56,
    marginx: margin,
    marginy: margin,
  });
  const linked = new Set(links.flatMap((link) => [link.from, link.to]));
  sizes.forEach((size, i) => linked.has(i) && graph.setNode(String(i), { ...size }));
  const labels = links.map((link, i) => {
    const label: EdgeLabel = { width: (link.label?.length ?? 0) * labelCharacterWidth, height: 14, labelpos: "c" };
    if (link.from !== link.to) graph.setEdge(String(link.from), String(link.to), label, String(i));
    return label;
  });
  if (linked.size > 0) layout(graph, { disableOptimalOrderHeuristic: tree });

  let { width = 0, height = margin } = graph.graph();
  const right = Math.max(width, room * 0.9) - margin; // A panel may yet open beside it.
  const next = { x: margin, y: height };
  const corners = sizes.map((size, i) => {
    if (linked.has(i)) {
      const { x = 0, y = 0 } = graph.node(String(i));
      return { x: x - size.width / 2, y: y - size.height / 2 };
    }
    if (next.x > margin && next.x + size.width > right) Object.assign(next, { x: margin, y: height });
    const corner = { ...next };
    next.x += size.width + margin;
    width = Math.max(width, next.x);
    height = Math.max(height, next.y + size.height + margin);
    return corner;
  });

  const lines = links.map((link, i) => {
    if (link.from === link.to)
      return loop(
        graph.node(String(link.from)),
        links.slice(0, i).filter((other) => other.from === link.from && other.to === link.to).length,
      );
    if (!tree) return { path: pathThrough(labels[i]?.points ?? []), label: { x: labels[i]?.x ?? 0, y: labels[i]?.y ?? 0 } };
    const siblings = links.filter((other) => other.from === link.from);
    const side = (siblings.indexOf(link) + 0.5) / siblings.length - 0.5;
    return branch(graph.node(String(link.from)), graph.node(String(link.to)), side);
  });
  return { width, height, corners, lines };
}
