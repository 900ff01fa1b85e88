import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Tab } from "../api/tab";
import { useConsole } from "../context";
import { PlanPane } from "../plan/pane";
import { go, type PageName } from "../route";
import { dropRepeat } from "../ui/once";
import { Splitter } from "../ui/splitter";
import { draftOf } from "./draft";
import { Editor } from "./editor";
import { useHistory } from "./history";
import { Results } from "./results";
import { apart, failureIn, useRunner } from "./runner";
import sampleQuery from "./sample-query.sql";
import sampleTables from "./sample.sql";
import { Sidebar } from "./sidebar";
import { Toolbar } from "./toolbar";

/** What other pages ask of the workbench. */
export interface Commands {
  edit: (sql: string) => void;
  run: (sql: string) => void;
  loadSample: () => void;
}

const isShortcut = (event: KeyboardEvent) => event.key === "Enter" && (event.ctrlKey || event.metaKey);

/** The pages Query and Plan, which share an editor and a session. It keeps its state while other pages are shown. */
export function Workbench({ tab, page, commands }: { tab: Tab; page: PageName; commands: RefObject<Commands | null> }) {
  const { server, catalog } = useConsole();
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor>(null);
  const history = useHistory(server.user);
  const runner = useRunner(tab, editor, history);
  const [heights, setHeights] = useState({ query: 210, plan: innerWidth < 1000 ? 120 : 250 });
  const [measures, setMeasures] = useState(true);
  const shown = page === "query" || page === "plan" ? page : undefined;

  function run() {
    go("query");
    if (editor.current) void runner.run(editor.current.excerpt());
  }

  function explain() {
    go("plan");
    if (editor.current) void runner.explain(editor.current.excerpt(), measures ? "queries" : "none");
  }

  /** Replaces the editor's text if the history has it, and otherwise adds to it. */
  function edit(sql: string) {
    const text = editor.current?.text.trim();
    if (!text || text === sql.trim() || history.entries.some((entry) => entry.sql === text)) editor.current?.replace(sql);
    else editor.current?.append(sql);
    go("query");
    editor.current?.focus();
  }

  async function loadSample() {
    go("query");
    const made = await runner.run(
      apart(runner.transaction === "none" ? sampleTables : sampleTables.replace(/BEGIN;|COMMIT;/g, "")),
      false,
    );
    if (!made) return;
    if (!failureIn(made)) commands.current?.run(sampleQuery.trim());
    else if (runner.transaction === "none") await runner.abandon();
  }

  commands.current = {
    edit,
    run(sql) {
      edit(sql);
      run();
    },
    loadSample: () => void loadSample(),
  };

  // The editor is made once, and calls whatever these are by then.
  const latest = useRef({ catalog, run, explain });
  latest.current = { catalog, run, explain };
  useLayoutEffect(() => {
    if (!host.current) return;
    const draft = draftOf(server.user);
    const made = new Editor(host.current, {
      text: draft.get(),
      catalog: () => latest.current.catalog,
      onChange: (text) => draft.set(text),
      onRun: () => latest.current.run(),
      onExplain: () => latest.current.explain(),
    });
    editor.current = made;
    return () => made.destroy();
  }, [server.user]);

  const visible = shown !== undefined;
  useEffect(() => {
    if (visible) editor.current?.focus();
  }, [visible]);

  const pending = runner.transaction === "open";
  useEffect(() => {
    const warn = (event: Event) => event.preventDefault(); // Leaving would roll back.
    if (pending) addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [pending]);

  /** The editor's two shortcuts work all round it too. */
  function onKeyDown(event: KeyboardEvent) {
    if (event.defaultPrevented || !isShortcut(event)) return;
    event.preventDefault();
    (event.shiftKey ? explain : run)();
  }

  const height = heights[shown ?? "query"];
  return (
    <div class="workbench" hidden={!visible} onKeyDown={onKeyDown} onKeyDownCapture={(e) => isShortcut(e) && dropRepeat(e)}>
      <div class={page === "plan" ? "work planning" : "work"}>
        <div ref={host} class="editor" style={{ height: `${height}px` }} />
        <Splitter
          label="Height of the editor"
          height={height}
          onChange={(to) => setHeights({ ...heights, [shown ?? "query"]: to })}
        />
        <Toolbar
          {...{ tab, runner, measures }}
          planning={page === "plan"}
          onRun={run}
          onExplain={explain}
          onMeasures={setMeasures}
        />
        <section class="pane" aria-label="Results" aria-busy={runner.busy} hidden={page !== "query"}>
          <Results key={runner.lastRun?.serial} tab={tab} answer={runner.lastRun} />
        </section>
        {page === "plan" && (
          <PlanPane
            key={runner.lastPlan?.serial}
            runner={runner}
            onExplain={explain}
            onAppend={(sql) => editor.current?.append(sql)}
          />
        )}
      </div>
      {page !== "plan" && <Sidebar history={history} onInsert={(sql) => editor.current?.insert(sql)} />}
    </div>
  );
}
