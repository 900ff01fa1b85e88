import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { failureOf } from "../api/client";
import type { Tab } from "../api/tab";
import type { Failure, FileKind, Result } from "../api/types";
import { counted, duration, number } from "../format";
import { Choice } from "../ui/choice";
import { FailureNote } from "../ui/failure";
import { DataGrid } from "../ui/grid";
import { IconButton } from "../ui/icon";
import { Menu } from "../ui/menu";
import { Chart } from "./chart";

/** A page of many columns has fewer rows, as a browser is slow to lay out many cells. */
const rowsInPage = (columns: number) => (columns <= 40 ? 100 : 20);

const fileKinds: [FileKind, string, string][] = [
  ["csv", "CSV", "Exact values, for programs"],
  ["spreadsheet", "CSV for spreadsheets", "Text such as 007 or =A1 stays text"],
  ["parquet", "Parquet", "Compact, with types"],
];

interface Props {
  tab: Tab;
  result: Result;
  milliseconds: number;
  children?: ComponentChildren;
}

/** One result, of which it holds one page. */
export function ResultView({ tab, result, milliseconds, children }: Props) {
  const [view, setView] = useState<"Table" | "Chart">("Table");
  const pageRows = rowsInPage(result.columns.length);
  const [page, setPage] = useState(() => ({ ...result.first, rows: result.first.rows.slice(0, pageRows) }));
  const [failure, setFailure] = useState<Failure>();
  const [turning, setTurning] = useState(false);
  const [downloads, setDownloads] = useState(0);
  const fail = (error: unknown) => setFailure(failureOf(error));

  function turn(start: number) {
    if (turning) return;
    setTurning(true);
    setFailure(undefined);
    void tab
      .page(result.id, start, pageRows)
      .then(setPage, fail)
      .then(() => setTurning(false));
  }

  function download(kind: FileKind) {
    setFailure(undefined);
    setDownloads((n) => n + 1);
    void tab
      .download(result.id, kind)
      .catch(fail)
      .then(() => setDownloads((n) => n - 1));
  }

  const end = page.start + page.rows.length;
  const atStart = page.start === 0;
  const atEnd = page.whole && end >= page.known;
  return (
    <>
      <div class="bar">
        {children}
        <Choice label="View" options={["Table", "Chart"]} value={view} onChange={setView} />
        <span role="status" class="figure">
          {page.whole ? "" : "At least "}
          {counted(page.known, "row")}
          <span class="muted">
            {result.first.whole ? " in" : ", the first in"} {duration(milliseconds)}
          </span>
        </span>
        <span class="end">
          {turning && (
            <button class="late" onClick={tab.cancel}>
              Stop reading
            </button>
          )}
          {downloads > 0 && <span class="muted late">Downloading…</span>}
          {view === "Table" && !(atStart && atEnd) && (
            <span class="pager" role="group" aria-label="Pages of the result">
              <IconButton icon="first" label="First page" unavailable={atStart} onClick={() => turn(0)} />
              <IconButton
                icon="previous"
                label="Previous page"
                unavailable={atStart}
                onClick={() => turn(page.start - pageRows)}
              />
              <span class="figure" aria-live="polite">
                {number(page.start + 1)}–{number(end)}
              </span>
              <IconButton icon="next" label="Next page" unavailable={atEnd} onClick={() => turn(end)} />
              <IconButton icon="last" label="Last page" unavailable={atEnd} onClick={() => turn(-1)} />
            </span>
          )}
          <Menu
            label="Download"
            icon="download"
            items={fileKinds.map(([kind, label, note]) => ({ label, note, choose: () => download(kind) }))}
          />
        </span>
      </div>
      {failure && <FailureNote failure={failure} />}
      {view === "Table" ? (
        <DataGrid label="Result" columns={result.columns} rows={page.rows} start={page.start} />
      ) : (
        <Chart tab={tab} result={result} />
      )}
    </>
  );
}
