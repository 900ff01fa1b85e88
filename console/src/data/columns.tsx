import type { Grid, LoadedColumn } from "../api/types";
import { CellText } from "../ui/cell";

export interface ColumnChoice extends LoadedColumn {
  taken: boolean;
  guessed: string;
}

const types = [
  "text",
  "bigint",
  "integer",
  "numeric",
  "double precision",
  "boolean",
  "date",
  "timestamp",
  "timestamptz",
  "time",
  "uuid",
  "jsonb",
];

interface Props {
  columns: ColumnChoice[];
  /** Has a column for each, in their order. */
  preview?: Grid;
  keyed: boolean;
  onChange: (columns: ColumnChoice[]) => void;
}

/** A file's columns, each with its guessed type and first values, to be changed before loading. */
export function ColumnChoices({ columns, preview, keyed, onChange }: Props) {
  const change = (at: number, part: Partial<ColumnChoice>) => onChange(columns.map((c, i) => (i === at ? { ...c, ...part } : c)));
  return (
    <div class="card choices">
      <table class="plain" aria-label="Columns of the file">
        <thead>
          <tr>
            <th>Load</th>
            <th>Column</th>
            <th>Type</th>
            {keyed && <th>Key</th>}
            <th>First values</th>
          </tr>
        </thead>
        <tbody>
          {columns.map(({ source, name, type, guessed, taken, key }, i) => (
            <tr key={source}>
              <td>
                <input
                  type="checkbox"
                  aria-label={`Load ${source}`}
                  checked={taken}
                  onChange={() => change(i, { taken: !taken })}
                />
              </td>
              <td>
                <input
                  aria-label={`Name of ${source}`}
                  required
                  disabled={!taken}
                  value={name}
                  onInput={(e) => change(i, { name: e.currentTarget.value })}
                />
              </td>
              <td>
                <select
                  aria-label={`Type of ${source}`}
                  disabled={!taken}
                  value={type}
                  onChange={(e) => change(i, { type: e.currentTarget.value })}
                >
                  <option value="">{guessed}</option>
                  {types
                    .filter((other) => other !== guessed)
                    .map((other) => (
                      <option key={other}>{other}</option>
                    ))}
                </select>
              </td>
              {keyed && (
                <td>
                  <input
                    type="checkbox"
                    aria-label={`${source} is in the primary key`}
                    disabled={!taken}
                    checked={key}
                    onChange={() => change(i, { key: !key })}
                  />
                </td>
              )}
              <td class="values">
                {preview?.rows.map((row, at) => (
                  <span key={at}>
                    <CellText cell={row[i] ?? null} />
                  </span>
                ))}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
