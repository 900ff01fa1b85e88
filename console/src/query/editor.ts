import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
  insertBracket,
  moveCompletionSelection,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { PostgreSQL, SQLDialect } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Catalog, Failure, Span } from "../api/types";
import { complete } from "./completion";

// The library's own list has every word of the standard, and would colour columns such as "name".
const dialect = SQLDialect.define({
  ...PostgreSQL.spec,
  keywords:
    `add all alter analyze and any array as asc asof begin between by cascade case cast close column commit conflict connection
    constraint copy create cross cube cursor declare default delete desc distinct do drop else end except execute exists explain fetch
    filter for foreign from full grant group having if ilike in index inner insert intersect into is join key lateral left like limit
    materialized natural not nothing nulls offset on or order outer over partition prepare primary publication recursive references
    rename replace reset returning revoke right rollback rollup savepoint schema select set show subscription table temp then to
    truncate union unique update upsert using vacuum values view when where window with`.replace(/\s+/g, " "),
  types:
    "bigint bool boolean bytea char date decimal double float8 int integer interval json jsonb numeric precision real serial smallint text time timestamp timestamptz uuid varchar",
});

const colors = HighlightStyle.define([
  { tag: tags.keyword, class: "sql-keyword" },
  { tag: tags.string, class: "sql-string" },
  { tag: tags.special(tags.string), class: "sql-name" },
  { tag: [tags.number, tags.bool, tags.null], class: "sql-number" },
  { tag: tags.typeName, class: "sql-type" },
  { tag: tags.comment, class: "sql-comment" },
]);

/** Left to itself, Chromium styles such text inline, which the page's security policy refuses with an error. */
function typeOverSelection(event: InputEvent, view: EditorView): boolean {
  const { data } = event;
  if (event.inputType !== "insertText" || !data || view.composing || view.state.selection.main.empty) return false;
  view.dispatch(
    insertBracket(view.state, data) ?? view.state.update(view.state.replaceSelection(data), { userEvent: "input.type" }),
  );
  return true;
}

export interface EditorOptions {
  text: string;
  catalog: () => Catalog;
  onChange: (text: string) => void;
  onRun: () => void;
  onExplain: () => void;
}

/** Some of the editor's text, as it was at one time. */
export interface Excerpt {
  sql: string;
  offset: number;
  /** The place of the cursor within sql. */
  cursor: number;
}

export class Editor {
  private readonly view: EditorView;
  private marked = false;

  constructor(parent: HTMLElement, options: EditorOptions) {
    const command = (act: () => void) => (view: EditorView) => {
      closeCompletion(view);
      act();
      return true;
    };
    this.view = new EditorView({
      parent,
      doc: options.text,
      selection: { anchor: options.text.length },
      extensions: [
        EditorView.cspNonce.of(document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? ""),
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        // Tab indents nothing, so that it leaves the editor as it does any field.
        keymap.of([
          { key: "Mod-Enter", run: command(options.onRun), shift: command(options.onExplain) },
          {
            key: "Tab",
            run: (view) => acceptCompletion(view) || (moveCompletionSelection(true)(view) && acceptCompletion(view)),
          },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        // With nothing selected at first, Enter after an alias starts a line, and does not make it a keyword.
        autocompletion({
          selectOnOpen: false,
          interactionDelay: 0,
          override: [(context) => complete(context, options.catalog())],
          icons: false,
        }),
        [lineNumbers(), history(), bracketMatching(), closeBrackets(), placeholder("Write SQL here"), EditorView.lineWrapping],
        [dialect, syntaxHighlighting(colors)],
        EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
        EditorView.updateListener.of((update) => {
          if (!update.docChanged) return;
          options.onChange(this.text);
          queueMicrotask(() => this.unmark());
        }),
      ],
    });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Returns the selection, or else everything. */
  excerpt(): Excerpt {
    const { from, to, empty } = this.view.state.selection.main;
    return empty ? { sql: this.text, offset: 0, cursor: from } : { sql: this.text.slice(from, to), offset: from, cursor: 0 };
  }

  replace(sql: string): void {
    const insert = this.view.state.toText(sql);
    this.view.dispatch({ changes: { from: 0, to: this.text.length, insert }, selection: { anchor: insert.length } });
  }

  /** Adds a statement at the end, and selects it so that it alone is run. */
  append(sql: string): void {
    const kept = this.text.trimEnd();
    const gap = kept === "" ? "" : kept.endsWith(";") ? "\n\n" : /--.*$/.test(kept) ? "\n;\n\n" : ";\n\n";
    const insert = this.view.state.toText(gap + sql);
    this.view.dispatch({
      changes: { from: kept.length, to: this.text.length, insert },
      selection: { anchor: kept.length + gap.length, head: kept.length + insert.length },
      scrollIntoView: true,
    });
  }

  insert(sql: string): void {
    this.view.dispatch(this.view.state.replaceSelection(sql));
    this.focus();
  }

  /** Underlines the word at which a statement failed, or else all of it, if its text is still there. Returns the place in words. */
  mark(source: Excerpt, statement: Span, failure: Failure): string | undefined {
    if (!this.text.startsWith(source.sql, source.offset)) return undefined;
    let { from, to } = statement;
    if (failure.position !== undefined) {
      from = Math.min(failure.position, to - 1);
      const word = /^(?:(?:"(?:[^"]|"")*"|[\p{L}\p{N}_$]+)\.?)+|^'(?:[^']|'')*'|^[^]/u.exec(source.sql.slice(from, to));
      to = from + (word?.[0].length ?? 0);
    }
    const place = { from: source.offset + from, to: source.offset + to };
    const message = [failure.message, failure.hint].filter(Boolean).join("\n");
    this.view.dispatch(setDiagnostics(this.view.state, [{ ...place, severity: "error", message }]), {
      effects: EditorView.scrollIntoView(place.from),
    });
    this.marked = true;
    const line = this.view.state.doc.lineAt(place.from);
    const column = Array.from(line.text.slice(0, place.from - line.from)).length + 1;
    return failure.position === undefined ? `line ${line.number}` : `line ${line.number}, column ${column}`;
  }

  unmark(): void {
    if (this.marked) this.view.dispatch(setDiagnostics(this.view.state, []));
    this.marked = false;
  }

  focus(): void {
    this.view.focus();
  }

  destroy(): void {
    this.view.destroy();
  }
}
