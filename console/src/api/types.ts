// The JSON of the routes under /console. Package console, in Go, explains each field.

export interface Failure {
  code: string;
  message: string;
  detail?: string;
  hint?: string;
  position?: number;
}

export interface Server {
  user: string;
  superuser: boolean;
  version: string;
  memoryUsed: number;
  memoryLimit: number;
  tempBytes: number;
}

export interface Column {
  name: string;
  type: string;
  class: "number" | "moment" | "other";
}

export type Cell = string | null;
export type Row = Cell[];

export interface Grid {
  columns: Column[];
  rows: Row[];
}

export interface Page {
  start: number;
  rows: Row[];
  known: number;
  whole: boolean;
}

export interface Result {
  id: number;
  columns: Column[];
  first: Page;
}

export interface Span {
  from: number;
  to: number;
}

export interface Outcome extends Span {
  tag: string;
  milliseconds: number;
  result?: Result;
  failure?: Failure;
}

export interface State {
  transaction: "none" | "open" | "failed";
  fresh: boolean;
}

export interface Run {
  outcomes: Outcome[];
  skipped: number;
  secret: boolean;
  state: State;
}

export type FileKind = "csv" | "spreadsheet" | "parquet";
export type Measure = "none" | "queries" | "all";

export interface PlanNode {
  Id: number;
  "Node Type": string;
  Title: string;
  "Join Type"?: string;
  Strategy?: string;
  Details?: string[];
  "Plan Rows": number;
  "Actual Rows"?: number;
  "Own Time"?: number;
  Memory?: number;
  Plans?: PlanNode[];
}

export interface Advice {
  Node: number;
  Kind: string;
  Text: string;
  Statement?: string;
}

export interface Plan {
  Plan?: PlanNode;
  "Planning Time"?: number;
  "Execution Time"?: number;
  Advice: Advice[];
}

export interface Explanation extends Span {
  plan?: [Plan];
  writes: boolean;
  measured: boolean;
  failure?: Failure;
  state: State;
}

export interface Name {
  schema: string;
  name: string;
}

export interface RelationColumn {
  name: string;
  sql: string;
  type: string;
  key: boolean;
  notNull: boolean;
}

export interface ForeignKey {
  columns: string[];
  parent: Name;
  parentColumns: string[];
}

export interface Relation extends Name {
  sql: string;
  kind: "table" | "view" | "materialized view" | "system table";
  temporary: boolean;
  readable: boolean;
  writable: boolean;
  rows?: number;
  columns: RelationColumn[];
  foreignKeys: ForeignKey[];
  reads: Name[];
  definition?: string;
}

export interface Catalog {
  relations: Relation[];
  creatable: string[];
}

export interface LoadedColumn {
  source: string;
  name: string;
  type: string;
  key: boolean;
}

export interface Reading {
  options: Record<string, string>;
  columns: LoadedColumn[];
}

export interface LoadRequest extends Reading {
  table: Name;
  append: boolean;
}

export interface Change {
  added: boolean;
  row: Row;
}

export interface News {
  rows: number;
  added: number;
  removed: number;
  samples?: Change[];
}
