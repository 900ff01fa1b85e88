import { useEffect, useState } from "preact/hooks";

export const pages = { query: "Query", plan: "Plan", data: "Data", streams: "Streams", cluster: "Cluster" } as const;
export type PageName = keyof typeof pages;

function current(): PageName {
  const name = location.hash.slice(1);
  return Object.hasOwn(pages, name) ? (name as PageName) : "query";
}

export function go(page: PageName): void {
  if (page !== current()) location.hash = page;
}

export function usePage(): PageName {
  const [page, setPage] = useState(current);
  useEffect(() => {
    const follow = () => setPage(current());
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return page;
}
