import { useState } from "preact/hooks";
import { Stored } from "../storage";

export interface Entry {
  sql: string;
  at: number;
  failed: boolean;
}

const maxEntries = 100;
const maxLength = 20_000;

export interface History {
  entries: Entry[];
  add: (sql: string, failed: boolean) => void;
  clear: () => void;
}

/** What a user has run in this browser, the latest first. */
export function useHistory(user: string): History {
  const stored = new Stored<Entry[]>("localStorage", `history.${user}`, []);
  const [entries, setEntries] = useState(() => stored.get());
  const save = (list: Entry[]) => {
    stored.set(list);
    setEntries(list);
  };
  return {
    entries,
    add(text, failed) {
      const sql = text.trim();
      const others = stored.get().filter((entry) => entry.sql !== sql); // Other tabs add to it too.
      if (sql.length <= maxLength) save([{ sql, at: Date.now(), failed }, ...others].slice(0, maxEntries));
    },
    clear: () => save([]),
  };
}
