import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Catalog, Server } from "./api/types";

/** What every page may know and ask for. */
export interface Console {
  server: Server;
  catalog: Catalog;
  refreshCatalog: () => void;
  /** Shows SQL in the editor. */
  edit: (sql: string) => void;
  /** Shows SQL in the editor, and runs it. */
  run: (sql: string) => void;
  loadSample: () => void;
  chooseFile: () => void;
}

export const ConsoleContext = createContext<Console | null>(null);

export function useConsole(): Console {
  const value = useContext(ConsoleContext);
  if (!value) throw new Error("there is no console around this component");
  return value;
}
