import { useConsole } from "../context";
import { commandKey } from "../format";
import { labelOf, previewOf, userRelations } from "../relations";
import { Empty } from "../ui/empty";
import { Icon } from "../ui/icon";

/** The ways to start in a database with no tables. */
export function Welcome() {
  const { catalog, server, loadSample, chooseFile } = useConsole();
  if (catalog.creatable.length === 0) {
    return (
      <Empty icon="table" title="There are no tables yet">
        <p>
          A superuser can let you make some, with <code>GRANT ALL ON SCHEMA public</code> to {server.user}.
        </p>
      </Empty>
    );
  }
  return (
    <div class="empty">
      <h2>Welcome to Tenon</h2>
      <p>This database has no tables yet. Where would you like to start?</p>
      <div class="starts">
        {catalog.creatable.includes("public") && (
          <button onClick={loadSample}>
            <Icon name="table" />
            <strong>Try sample data</strong>
            <span>Make a small shop with 200,000 orders, and run a join of its four tables.</span>
          </button>
        )}
        <button onClick={chooseFile}>
          <Icon name="upload" />
          <strong>Load a file</strong>
          <span>Choose a CSV, JSON or Parquet file, or drop one anywhere here.</span>
        </button>
      </div>
    </div>
  );
}

/** Stands in for results until something has run. */
export function Invitation() {
  const { catalog, run } = useConsole();
  const relations = userRelations(catalog);
  if (relations.length === 0) return <Welcome />;
  const offered = relations.filter((r) => r.readable).slice(0, 5);
  return (
    <Empty icon="run" title="Results appear here">
      <p>
        Write a query and press <kbd>{commandKey}</kbd> <kbd>Enter</kbd>
        {offered.length > 0 ? ", or look into a table:" : "."}
      </p>
      <div class="actions">
        {offered.map((r) => (
          <button key={r.sql} onClick={() => run(previewOf(r))}>
            <span class="clip">{labelOf(r)}</span>
          </button>
        ))}
      </div>
    </Empty>
  );
}
