import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { failureOf } from "../api/client";
import type { Tab } from "../api/tab";
import type { Column, Failure, Page, Result } from "../api/types";
import { number } from "../format";
import { useThemeVersion } from "../theme";
import { Choice } from "../ui/choice";
import { Empty } from "../ui/empty";
import { FailureNote } from "../ui/failure";
import { draw, maxSeries, styles, type Design } from "./plot";

const maxRows = 5000;
const maxBars = 100;

/** Draws the last number against the first label, or else against the first number. */
function suggest(columns: Column[]): Design {
  const label = columns.findIndex((column) => column.class !== "number");
  const x = label >= 0 ? label : columns.length > 1 ? 0 : -1;
  const y = columns.findLastIndex((column) => column.class === "number");
  return { x, ys: [y], style: columns[x]?.class === "other" ? "Bars" : "Line" };
}

export function Chart({ tab, result }: { tab: Tab; result: Result }) {
  const { columns, first } = result;
  const [design, setDesign] = useState(() => suggest(columns));
  const [page, setPage] = useState<Page | undefined>(first.whole && first.known === first.rows.length ? first : undefined);
  const [failure, setFailure] = useState<Failure>();
  const host = useRef<HTMLDivElement>(null);
  const theme = useThemeVersion();
  const numbers = columns.flatMap((column, i) => (column.class === "number" ? [i] : []));
  const possible = numbers.length > 0 && first.known > 0;
  const limit = design.style === "Bars" ? maxBars : maxRows;

  useEffect(() => {
    if (possible && !page) tab.page(result.id, 0, maxRows).then(setPage, (error: unknown) => setFailure(failureOf(error)));
  }, [tab, result.id, page, possible]);
  useLayoutEffect(
    () => (host.current && page ? draw(host.current, columns, page.rows.slice(0, limit), design) : undefined),
    [columns, page, design, limit, theme],
  );

  if (failure) return <FailureNote failure={failure} />;
  if (!possible) {
    return (
      <Empty icon="chart" title="Nothing to chart">
        <p>
          A chart needs some rows, and a column of numbers such as <code>count(*)</code>.
        </p>
      </Empty>
    );
  }
  const toggle = (y: number) => setDesign({ ...design, ys: numbers.filter((i) => design.ys.includes(i) !== (i === y)) });
  const drawn = design.ys.map((y) => columns[y]?.name).join(", ");
  return (
    <div class="chart">
      <div class="controls">
        <Choice label="Style" options={styles} value={design.style} onChange={(style) => setDesign({ ...design, style })} />
        <label class="check">
          X axis
          <select value={design.x} onChange={(e) => setDesign({ ...design, x: Number(e.currentTarget.value) })}>
            <option value={-1}>row number</option>
            {columns.map((column, i) => (
              <option key={i} value={i}>
                {column.name}
              </option>
            ))}
          </select>
        </label>
        {numbers.map((i) => (
          <label key={i} class="check">
            <input
              type="checkbox"
              checked={design.ys.includes(i)}
              disabled={!design.ys.includes(i) && design.ys.length === maxSeries}
              onChange={() => toggle(i)}
            />
            <span class="clip">{columns[i]?.name}</span>
          </label>
        ))}
        {page && page.known > limit && <span class="badge warn">The first {number(limit)} rows only</span>}
      </div>
      <div ref={host} class="plot" role="img" aria-label={`A chart of ${drawn}. The table has its values.`} />
    </div>
  );
}
