import { useEffect, useRef, useState } from "preact/hooks";
import { failureOf } from "../api/client";
import type { Tab } from "../api/tab";
import type { Catalog, Failure, Grid, LoadedColumn, Name, Relation } from "../api/types";
import { useConsole } from "../context";
import { counted } from "../format";
import { keyOf, userRelations } from "../relations";
import { FailureNote } from "../ui/failure";
import { ColumnChoices, type ColumnChoice } from "./columns";
import { CsvOptions, hintInForm } from "./options";

const find = (catalog: Catalog, name: Name) => catalog.relations.find((relation) => keyOf(relation) === keyOf(name));

/** Returns a name that needs no quotes and that no table has, so that rows are added to one only on purpose. */
function nameFor(fileName: string, schema: string, catalog: Catalog): string {
  const words = fileName
    .replace(/(\.\w+)?(\.gz|\.zst)?$/i, "")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? ["data"];
  const stem = words.join("_").replace(/^\d/, "t_$&").slice(0, 50);
  let name = stem;
  for (let n = 2; find(catalog, { schema, name }); n++) name = `${stem}_${n}`;
  return name;
}

/** Matches a column to one of a table. What that holds as text is read as it is written. */
function fitted(column: LoadedColumn, table: Relation): LoadedColumn {
  const target =
    table.columns.find((c) => c.name === column.name) ??
    table.columns.find((c) => c.name.toLowerCase() === column.name.toLowerCase());
  if (!target) return column;
  return { ...column, name: target.name, type: column.type || (/^(text|character)[^[]*$/.test(target.type) ? "text" : "") };
}

interface Props {
  tab: Tab;
  fileName: string;
  format: string;
  onLoaded: (table: Name, rows: number) => void;
}

export function LoadForm({ tab, fileName, format, onLoaded }: Props) {
  const { catalog } = useConsole();
  const schemas = [
    ...new Set([
      ...catalog.creatable,
      ...userRelations(catalog)
        .filter((r) => r.writable && !r.temporary)
        .map((r) => r.schema),
    ]),
  ];
  const [table, setTable] = useState<Name>(() => {
    const schema = schemas[0] ?? "public";
    return { schema, name: nameFor(fileName, schema, catalog) };
  });
  const [options, setOptions] = useState<Record<string, string>>({});
  const [columns, setColumns] = useState<ColumnChoice[]>([]);
  const [preview, setPreview] = useState<Grid>();
  const [failure, setFailure] = useState<Failure>();
  const [work, setWork] = useState<"Reading…" | "Loading…" | undefined>("Reading…");
  const nameField = useRef<HTMLInputElement>(null);
  const previews = useRef(0);

  /** Shows the file as some columns would take it; with none, guesses them. */
  function look(given: Record<string, string>, chosen: ColumnChoice[]) {
    const mine = ++previews.current;
    setWork("Reading…");
    setFailure(undefined);
    const settle = (grid?: Grid, error?: unknown) => {
      if (mine !== previews.current) return;
      setWork(undefined);
      setPreview(grid);
      if (!grid) setFailure(failureOf(error));
      if (chosen.length > 0) return;
      setColumns(
        grid?.columns.map(({ name, type }) => ({ source: name, name, type: "", guessed: type, taken: true, key: false })) ?? [],
      );
    };
    tab
      .preview({
        options: given,
        columns: chosen.map(({ source, type, taken }) => ({ source, name: source, type: taken ? type : "", key: false })),
      })
      .then(settle, (error: unknown) => settle(undefined, error));
  }

  const firstLook = useRef(look).current;
  useEffect(() => {
    nameField.current?.select();
    firstLook({}, []);
  }, [firstLook]);

  function changeOptions(changed: Record<string, string>) {
    setOptions(changed);
    look(changed, []);
  }

  function changeColumns(changed: ColumnChoice[]) {
    setColumns(changed);
    if (changed.some((column, i) => column.type !== columns[i]?.type)) look(options, changed);
  }

  const existing = find(catalog, table);
  const taken = columns.filter((column) => column.taken);

  function submit(event: Event) {
    event.preventDefault();
    if (work || taken.length === 0) return;
    setWork("Loading…");
    setFailure(undefined);
    tab
      .load({ table, options, append: existing !== undefined, columns: existing ? taken.map((c) => fitted(c, existing)) : taken })
      .then(
        (rows) => onLoaded(table, rows),
        (error: unknown) => {
          setFailure(failureOf(error));
          setWork(undefined);
        },
      );
  }

  return (
    <form onSubmit={submit}>
      <fieldset class="body" disabled={work === "Loading…"}>
        <div class="fields">
          <label>
            Schema
            <select value={table.schema} onChange={(e) => setTable({ ...table, schema: e.currentTarget.value })}>
              {schemas.map((schema) => (
                <option key={schema} value={schema}>
                  {schema}
                </option>
              ))}
            </select>
          </label>
          <label class="grow">
            Table
            <input
              ref={nameField}
              required
              value={table.name}
              onInput={(e) => setTable({ ...table, name: e.currentTarget.value })}
            />
          </label>
        </div>
        {format === "csv" && <CsvOptions options={options} onChange={changeOptions} />}
        {failure && <FailureNote failure={{ ...failure, hint: format === "csv" ? hintInForm(failure.hint) : failure.hint }} />}
        {columns.length > 0 && <ColumnChoices columns={columns} preview={preview} keyed={!existing} onChange={changeColumns} />}
      </fieldset>
      <footer>
        <span class="muted" role="status">
          {work ??
            (existing
              ? `This ${existing.kind} exists, with ${counted(existing.rows ?? 0, "row")}. Columns go by name.`
              : "Types are guessed from all rows. Name a table that exists to add to it.")}
        </span>
        {work === "Loading…" && (
          <button type="button" class="late" onClick={tab.cancel}>
            Cancel
          </button>
        )}
        <button class="primary" aria-disabled={work !== undefined || taken.length === 0}>
          {existing ? "Add the rows" : "Create the table"}
        </button>
      </footer>
    </form>
  );
}
