import uPlot from "uplot";
import type { Cell, Column, Row } from "../api/types";
import { compact } from "../format";
import { themeColor } from "../theme";

export const styles = ["Bars", "Line", "Points"] as const;
export const maxSeries = 6;

export interface Design {
  style: (typeof styles)[number];
  /** A column, or -1 for the row's number. */
  x: number;
  ys: number[];
}

const legendHeight = 32;
const font = "12px system-ui, sans-serif";

const finite = (n: number) => (Number.isFinite(n) ? n : null);
const numberOf = (cell?: Cell) => (cell ? finite(Number(cell)) : null);

/** Returns the seconds of a date or time as it is printed, taking that for UTC. */
function secondsOf(cell?: Cell): number | null {
  const [, day, time = "00:00:00"] = /^(\d{4}-\d\d-\d\d)(?: ([\d:.]+))?(?:[+-][\d:]+)?$/.exec(cell ?? "") ?? [];
  return day ? finite(Date.parse(`${day}T${time}Z`) / 1000) : null;
}

/** Writes the ticks of an axis shortly, unless they would then look alike. */
function tickLabels(ticks: number[]): string[] {
  const exact = ticks.every((tick) => Number(tick.toPrecision(3)) === tick);
  return ticks.map((tick) => (exact ? compact(tick) : tick.toLocaleString("en", { maximumFractionDigits: 10 })));
}

/** Sets the bars of several series side by side. */
function bars(series: number, count: number): uPlot.Series.PathBuilder | undefined {
  const width = 0.7 / count;
  return uPlot.paths.bars?.({
    radius: 0.03,
    /* eslint-disable @typescript-eslint/no-unsafe-enum-assignment -- uPlot's enums exist only in its types; 1 is the axis's own unit. */
    disp: {
      x0: { unit: 1, values: (plot) => Array.from(plot.data[0], (x) => x - 0.35 + series * width) },
      size: { unit: 1, values: () => [width * 0.94] },
    },
    /* eslint-enable */
  });
}

/** Draws a chart that fills an element, and returns what removes it. */
export function draw(host: HTMLElement, columns: Column[], rows: Row[], { style, x, ys }: Design): () => void {
  const scale = style === "Bars" ? "other" : (columns[x]?.class ?? "other");
  const place = { number: numberOf, moment: secondsOf, other: undefined }[scale];
  const points = rows
    .flatMap((row, i) => {
      const at = place ? place(row[x]) : i;
      return at === null ? [] : [{ at, row, label: x < 0 ? String(i + 1) : (row[x] ?? "NULL") }];
    })
    .sort((a, b) => a.at - b.at);

  const axis: uPlot.Axis = {
    font,
    stroke: themeColor("muted"),
    ticks: { show: false },
    grid: { stroke: themeColor("line"), width: 1 },
  };
  const labelled: uPlot.Axis = {
    space: 80,
    incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000],
    grid: { show: false },
    values: (plot, ticks) => {
      const room = Math.max(Math.floor(plot.width / ticks.length / 8), 4);
      return ticks
        .map((tick) => points[tick]?.label ?? "")
        .map((label) => (label.length > room ? `${label.slice(0, room - 1)}…` : label));
    },
  };
  const size = () => ({ width: host.clientWidth, height: Math.max(host.clientHeight - legendHeight, 80) });
  const plot = new uPlot(
    {
      ...size(),
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
      cursor: { y: false, drag: { x: Boolean(place) }, points: { show: style !== "Bars" ? undefined : false } },
      scales: {
        x: place ? { time: scale === "moment" } : { time: false, range: [-0.5, points.length - 0.5] },
        y:
          style === "Bars" ? { range: (_, least, most) => uPlot.rangeNum(Math.min(least, 0), Math.max(most, 0), 0.1, true) } : {},
      },
      axes: [
        { ...axis, ...(!place && labelled) },
        {
          ...axis,
          values: (_, ticks) => tickLabels(ticks),
          size: (_, labels: string[] | null) => 24 + 7 * Math.max(...(labels ?? []).map((label) => label.length), 3),
        },
      ],
      series: [
        {
          label: columns[x]?.name ?? "row",
          value: (_plot, _x, _series, i) => (i === null ? "–" : (points[i]?.label.slice(0, 80) ?? "")),
        },
        ...ys.map((y, n): uPlot.Series => {
          const color = themeColor(`series-${n}`);
          return {
            label: columns[y]?.name,
            // The legend gives every digit, which the drawing cannot.
            value: (_plot, _y, _series, i) => (i === null ? "–" : (points[i]?.row[y] ?? "NULL")),
            stroke: color,
            ...{
              Bars: { fill: color, width: 0, paths: bars(n, ys.length), points: { show: false } },
              Line: { width: 2 },
              Points: { paths: () => null, points: { show: true, size: 6, fill: color } },
            }[style],
          };
        }),
      ],
    },
    [points.map((point) => point.at), ...ys.map((y) => points.map((point) => numberOf(point.row[y])))],
    host,
  );
  const resizing = new ResizeObserver(() => host.clientWidth > 0 && plot.setSize(size()));
  resizing.observe(host);
  return () => {
    resizing.disconnect();
    plot.destroy();
  };
}
