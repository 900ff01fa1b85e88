import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import type { Catalog, Relation } from "../api/types";
import { keyOf, labelOf } from "../relations";

const keywords =
  `SELECT, FROM, WHERE, GROUP BY, ORDER BY, HAVING, LIMIT, OFFSET, JOIN, LEFT JOIN, RIGHT JOIN, FULL JOIN, CROSS JOIN,
  ASOF JOIN, LATERAL, ON, USING, AS, AND, OR, NOT, IN, IS, NULL, EXISTS, BETWEEN, LIKE, ILIKE, CASE, WHEN, THEN, ELSE, END, DISTINCT,
  UNION, ALL, EXCEPT, INTERSECT, WITH, RECURSIVE, OVER, PARTITION BY, FILTER, ASC, DESC, TRUE, FALSE, INTERVAL, INSERT INTO, VALUES,
  UPDATE, SET, DELETE FROM, RETURNING, ON CONFLICT, CREATE, ALTER, DROP, TABLE, VIEW, MATERIALIZED VIEW, INDEX, SUBSCRIPTION,
  PRIMARY KEY, FOREIGN KEY, REFERENCES, DEFAULT, BEGIN, COMMIT, ROLLBACK, EXPLAIN, ANALYZE, COPY, SHOW, GRANT, TRUNCATE`
    .split(/,\s*/)
    .map((label): Completion => ({ label, type: "keyword", boost: -1 }));

const asFunctions = (names: string) => names.split(/\s+/).map((label): Completion => ({ label, type: "function", boost: -2 }));
const tableFunctions = asFunctions("read_csv read_json read_parquet read_postgres generate_series unnest");
const functions =
  asFunctions(`count sum avg min max string_agg array_agg coalesce nullif greatest least round abs lower upper length
  trim replace substring date_trunc extract now to_char to_timestamp row_number rank lag lead lookup`);

interface Token {
  kind: "name" | "text" | "sign";
  /** For a name, what it means: without its quotes, or else in lower case. */
  value: string;
  source: string;
  from: number;
}

// The editor's own grammar takes "a""b" for two names.
const tokenPattern =
  /(--.*|\/\*[^]*?(?:\*\/|$)|[eE]'(?:[^'\\]|\\[^]|'')*'?|'[^']*'?|(\$\w*\$)[^]*?(?:\2|$))|"((?:[^"]|"")*)"?|([\p{L}_][\p{L}\p{N}_$]*)|\d[\w.]*|\S/gu;

function tokenize(sql: string): Token[] {
  return [...sql.matchAll(tokenPattern)].map(({ 0: source, 1: text, 3: quoted, 4: bare, index: from }) => {
    const name = quoted?.replaceAll('""', '"') ?? bare?.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
    return { kind: name !== undefined ? "name" : text ? "text" : "sign", value: name ?? source, source, from };
  });
}

interface Mention {
  relation: Relation;
  /** What the statement calls it. */
  alias: Token;
}

const notAliases = new Set([...keywords.map(({ label }) => label.toLowerCase().split(" ")[0]), "inner", "natural", "window"]);
const beforeTables = new Set(["from", "join", "into", "update", "table", "view", "references", "truncate", "copy"]);

function mentionsIn(tokens: Token[], catalog: Catalog): Mention[] {
  return tokens.flatMap((token, i) => {
    const qualified = tokens[i - 1]?.value === ".";
    const before = tokens[i - (qualified ? 3 : 1)]?.value ?? "";
    if (token.kind !== "name" || tokens[i + 1]?.value === "." || !(beforeTables.has(before) || before === ",")) return [];
    const schema = qualified ? tokens[i - 2]?.value : "public";
    const relation = catalog.relations.find(
      (r) => r.name === token.value && (r.schema === schema || (r.temporary && !qualified)),
    );
    const next = tokens[i + (tokens[i + 1]?.value === "as" ? 2 : 1)];
    return relation ? [{ relation, alias: next?.kind === "name" && !notAliases.has(next.value) ? next : token }] : [];
  });
}

/** Offers the conditions that foreign keys give between the last table and those before it. */
function joinConditions(mentions: Mention[]): Completion[] {
  const column = ({ relation, alias }: Mention, name?: string) =>
    `${alias.source}.${relation.columns.find((c) => c.name === name)?.sql ?? ""}`;
  const conditions = (child: Mention, parent: Mention) =>
    child.relation.foreignKeys
      .filter((key) => keyOf(key.parent) === keyOf(parent.relation))
      .map((key) =>
        key.columns.map((name, i) => `${column(child, name)} = ${column(parent, key.parentColumns[i])}`).join(" AND "),
      );
  const last = mentions.at(-1);
  return mentions
    .slice(0, -1)
    .flatMap((other) => (last ? [...conditions(other, last), ...conditions(last, other)] : []))
    .map((label) => ({ label, detail: "foreign key", boost: 9 }));
}

const columnsOf = (relation: Relation) =>
  relation.columns.map((c): Completion => ({ label: c.name, apply: c.sql, detail: c.type, boost: 2 }));

/** Puts its table before a name that several tables have. */
function columnsInScope(mentions: Mention[]): Completion[] {
  const shared = (name: string) => mentions.filter((m) => m.relation.columns.some((c) => c.name === name)).length > 1;
  return mentions.flatMap(({ relation, alias }) =>
    columnsOf(relation).map((option) =>
      shared(option.label)
        ? { ...option, label: `${alias.value}.${option.label}`, apply: `${alias.source}.${option.apply as string}` }
        : option,
    ),
  );
}

const tableOf = (r: Relation): Completion => ({
  label: labelOf(r),
  apply: r.sql,
  detail: r.kind,
  boost: r.schema === "sys" ? -3 : 1,
});

/** How far from the cursor a statement is looked at. */
const reach = 20_000;

export function complete(context: CompletionContext, catalog: Catalog): CompletionResult | null {
  const origin = Math.max(context.pos - reach, 0);
  const at = context.pos - origin;
  const all = tokenize(context.state.sliceDoc(origin, context.pos + reach));
  const isEnd = (token: Token) => token.source === ";";
  const start = all.findLast((token) => isEnd(token) && token.from < at)?.from ?? -1;
  const end = all.find((token) => isEnd(token) && token.from >= at)?.from ?? Infinity;
  const tokens = all.filter((token) => token.from > start && token.from < end);

  const touched = tokens.find((token) => token.from < at && at <= token.from + token.source.length);
  if (touched?.kind === "text") return null;
  const word = touched?.kind === "name" ? touched : undefined;
  const from = word?.from ?? at;
  const before = tokens.filter((token) => token.from < from && token.kind !== "text");
  const previous = before.at(-1)?.value ?? "";
  const mentions = mentionsIn(tokens, catalog);
  const conditions = previous === "on" ? joinConditions(mentions.filter((m) => m.alias.from < from)) : [];
  if (!word && previous !== "." && conditions.length === 0 && !context.explicit) return null;

  let options: Completion[];
  if (previous === ".") {
    const owner = before.at(-2)?.value;
    const mention = mentions.find((m) => m.alias.value === owner);
    const inSchema = catalog.relations.filter((r) => r.schema === owner);
    options = mention ? columnsOf(mention.relation) : inSchema.map((r) => ({ label: r.name, apply: ownName(r), detail: r.kind }));
  } else if (beforeTables.has(previous)) {
    options = [...catalog.relations.map(tableOf), ...tableFunctions];
  } else {
    const aliases = mentions.map((m): Completion => ({ label: m.alias.value, apply: m.alias.source, detail: m.relation.kind }));
    options = [...conditions, ...columnsInScope(mentions), ...aliases, ...keywords, ...functions];
  }
  if (!word?.source.startsWith('"')) return { from: origin + from, options };
  // The quotes that have been typed are matched, and then replaced.
  const closed = context.state.sliceDoc(context.pos, context.pos + 1) === '"';
  const names = options
    .filter((option) => option.apply)
    .map((option) => ({ ...option, label: `"${option.label}`, displayLabel: option.label }));
  return { from: origin + from, options: names.map((option) => (closed ? overClosingQuote(option) : option)) };
}

const ownName = (relation: Relation) => tokenize(relation.sql).at(-1)?.source;

function overClosingQuote(option: Completion): Completion {
  const insert = option.apply as string;
  return {
    ...option,
    apply: (view, _, from, to) =>
      view.dispatch({ changes: { from, to: to + 1, insert }, selection: { anchor: from + insert.length } }),
  };
}
