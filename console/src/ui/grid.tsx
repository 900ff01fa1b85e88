import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Cell, Column, Row } from "../api/types";
import { number } from "../format";
import { CellDialog, CellText, contentOf } from "./cell";

export interface Sorting {
  column: number;
  descending: boolean;
}

interface Props {
  label: string;
  columns: Column[];
  rows: Row[];
  /** The number of rows before these. */
  start?: number;
  /** Returns what heads a row in place of its number, and its class. */
  mark?: (row: number) => { head?: string; class?: string };
  sorting?: Sorting;
  onSort?: (column: number) => void;
}

const pageStep = 15;

function destination(event: KeyboardEvent, row: number, column: number): [number, number] | undefined {
  const far = event.ctrlKey || event.metaKey;
  const moves: Record<string, [number, number]> = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    PageUp: [row - pageStep, column],
    PageDown: [row + pageStep, column],
    Home: [far ? 0 : row, 0],
    End: [far ? Infinity : row, Infinity],
  };
  return moves[event.key];
}

const clamp = (n: number, count: number) => Math.max(Math.min(n, count - 1), 0);

/** Rows of values. It is one stop for the Tab key; arrows move within it, and Enter shows a value whole. */
export function DataGrid({ label, columns, rows, start = 0, mark, sorting, onSort }: Props) {
  const body = useRef<HTMLTableSectionElement>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const [opened, setOpened] = useState<{ column: Column; cell: Cell }>();
  const cellAt = (row: number, column: number) =>
    body.current?.rows[clamp(row, rows.length)]?.cells[1 + clamp(column, columns.length)];

  // The focus moves with no rendering, which a wide page would make slow.
  const stop = () => body.current?.querySelector<HTMLElement>("td[tabindex='0']");
  useLayoutEffect(() => {
    if (!stop()) cellAt(0, 0)?.setAttribute("tabindex", "0");
  });
  useLayoutEffect(() => scroller.current?.scrollTo({ top: 0 }), [start]);

  function placeOf(event: Event) {
    const element = (event.target as HTMLElement).closest("td");
    const row = (element?.parentElement as HTMLTableRowElement | undefined)?.sectionRowIndex ?? -1;
    const column = (element?.cellIndex ?? 0) - 1;
    return { element, row, column, cell: rows[row]?.[column] ?? null };
  }

  function open(event: Event) {
    const { column, cell } = placeOf(event);
    if (columns[column]) setOpened({ column: columns[column], cell });
  }

  function onKeyDown(event: KeyboardEvent) {
    const { row, column } = placeOf(event);
    const to = destination(event, row, column);
    if (to) cellAt(...to)?.focus();
    else if (event.key === "Enter" && !event.ctrlKey && !event.metaKey) open(event);
    else return;
    event.preventDefault();
  }

  function onFocusIn(event: FocusEvent) {
    stop()?.setAttribute("tabindex", "-1");
    placeOf(event).element?.setAttribute("tabindex", "0");
  }

  function onCopy(event: ClipboardEvent) {
    const { element, cell } = placeOf(event);
    if (!element || !getSelection()?.isCollapsed) return;
    event.clipboardData?.setData("text/plain", contentOf(cell ?? "").text);
    event.preventDefault();
  }

  return (
    <div ref={scroller} class="grid">
      <table role="grid" aria-label={label} aria-readonly="true" class={columns.length === 1 ? "single" : ""}>
        <thead>
          <tr>
            <th aria-label="Row" />
            {columns.map((column, i) => {
              const order = sorting?.column === i ? (sorting.descending ? "descending" : "ascending") : undefined;
              return (
                <th key={i} scope="col" class={column.class} aria-sort={order} title={column.name}>
                  {onSort ? <button onClick={() => onSort(i)}>{column.name}</button> : <span>{column.name}</span>}
                  <small>{column.type}</small>
                </th>
              );
            })}
          </tr>
        </thead>
        <tbody ref={body} onKeyDown={onKeyDown} onFocusIn={onFocusIn} onDblClick={open} onCopy={onCopy}>
          {rows.map((row, at) => (
            <tr key={at} class={mark?.(at).class}>
              <th scope="row">{mark?.(at).head ?? number(start + at + 1)}</th>
              {row.map((cell, i) => (
                <td key={i} class={columns[i]?.class} tabIndex={-1}>
                  <CellText cell={cell} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length === 0 && <p class="muted none">No rows</p>}
      {opened && <CellDialog {...opened} onClose={() => setOpened(undefined)} />}
    </div>
  );
}
