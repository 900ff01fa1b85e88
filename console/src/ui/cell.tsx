import type { Cell, Column } from "../api/types";
import { bytes } from "../format";
import { Dialog } from "./dialog";

const shownLength = 300;

/** The server ends a value that it has cut with a NUL and its whole size. */
export function contentOf(cell: string): { text: string; wholeBytes?: number } {
  const [text = "", size] = cell.split("\0");
  return { text, wholeBytes: size === undefined ? undefined : Number(size) };
}

/** A value on one line. */
export function CellText({ cell }: { cell: Cell }) {
  if (cell === null) return <span class="null">NULL</span>;
  const shown = cell.length > shownLength ? `${cell.slice(0, shownLength)}…` : cell;
  return <>{shown.replace(/\r\n?|\n/g, "↵")}</>;
}

export function CellDialog({ column, cell, onClose }: { column: Column; cell: Cell; onClose: () => void }) {
  const { text, wholeBytes } = contentOf(cell ?? "");
  return (
    <Dialog title={column.name} onClose={onClose}>
      <div class="body">
        <pre class="code" tabIndex={0}>
          {cell === null ? <CellText cell={null} /> : text}
        </pre>
        <p class="muted">
          {column.type}
          {cell === "" && ", empty"}
          {wholeBytes && `. This is the start of ${bytes(wholeBytes)}. A download of the result has all of it.`}
        </p>
      </div>
    </Dialog>
  );
}
