import { useCallback, useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Tab } from "./api/tab";
import type { Catalog, Server } from "./api/types";
import { ClusterPage } from "./cluster/page";
import { ConsoleContext, type Console } from "./context";
import { DropTarget } from "./data/drop";
import { ImportDialog } from "./data/import";
import { DataPage } from "./data/page";
import { Header } from "./header";
import { Workbench, type Commands } from "./query/workbench";
import { pages, usePage } from "./route";
import { StreamsPage } from "./streams/page";

export function App({ server, firstCatalog }: { server: Server; firstCatalog: Catalog }) {
  const page = usePage();
  const [tab] = useState(() => new Tab());
  const [catalog, setCatalog] = useState(firstCatalog);
  const [file, setFile] = useState<File>();
  const commands = useRef<Commands>(null);
  const picker = useRef<HTMLInputElement>(null);
  const refreshes = useRef(0);

  const refreshCatalog = useCallback(() => {
    const mine = ++refreshes.current;
    tab.catalog().then(
      (fresh) => mine === refreshes.current && setCatalog((old) => (JSON.stringify(old) === JSON.stringify(fresh) ? old : fresh)),
      () => undefined, // The old one will do, and whatever the user does next reports the cause.
    );
  }, [tab]);

  useEffect(() => {
    document.title = `${pages[page]} · Tenon`;
    refreshCatalog();
  }, [page, refreshCatalog]);

  useEffect(() => {
    const close = () => tab.close();
    addEventListener("focus", refreshCatalog);
    addEventListener("pagehide", close);
    return () => {
      removeEventListener("focus", refreshCatalog);
      removeEventListener("pagehide", close);
      close();
    };
  }, [tab, refreshCatalog]);

  const shared = useMemo<Console>(
    () => ({
      server,
      catalog,
      refreshCatalog,
      edit: (sql) => commands.current?.edit(sql),
      run: (sql) => commands.current?.run(sql),
      loadSample: () => commands.current?.loadSample(),
      chooseFile: () => picker.current?.click(),
    }),
    [server, catalog, refreshCatalog],
  );

  function pick(input: HTMLInputElement) {
    setFile(input.files?.[0]);
    input.value = ""; // so that the same file can be chosen again
  }

  return (
    <ConsoleContext.Provider value={shared}>
      <Header page={page} />
      <main>
        <h1 class="unseen">{pages[page]}</h1>
        <Workbench tab={tab} page={page} commands={commands} />
        {page === "data" && <DataPage />}
        {page === "streams" && <StreamsPage />}
        {page === "cluster" && <ClusterPage />}
      </main>
      <input ref={picker} type="file" hidden onChange={(e) => pick(e.currentTarget)} />
      <DropTarget enabled={!file} onFile={setFile} />
      {file && <ImportDialog file={file} onClose={() => setFile(undefined)} />}
    </ConsoleContext.Provider>
  );
}
