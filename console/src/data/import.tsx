import { useEffect, useState } from "preact/hooks";
import { failureOf } from "../api/client";
import { Tab } from "../api/tab";
import type { Failure, Name } from "../api/types";
import { useConsole } from "../context";
import { bytes, counted } from "../format";
import { keyOf, labelOf, previewOf } from "../relations";
import { Dialog } from "../ui/dialog";
import { Empty } from "../ui/empty";
import { FailureNote } from "../ui/failure";
import { Meter } from "../ui/meter";
import { LoadForm } from "./load";

type Stage =
  | { at: "sending"; share: number }
  | { at: "refused"; failure: Failure }
  | { at: "choosing"; format: string }
  | { at: "loaded"; table: Name; rows: number };

/** Takes a file from the user's machine to a table. It has a session of its own, with which the server drops the file. */
export function ImportDialog({ file, onClose }: { file: File; onClose: () => void }) {
  const { catalog, refreshCatalog, run } = useConsole();
  const [tab] = useState(() => new Tab());
  const [stage, setStage] = useState<Stage>({ at: "sending", share: 0 });
  // The server would refuse too, but a browser that is still sending may never see why.
  const [allowed] = useState(catalog.creatable.length > 0 || catalog.relations.some((r) => r.writable && !r.temporary));
  useEffect(() => {
    if (!allowed) {
      setStage({
        at: "refused",
        failure: { code: "42501", message: "permission denied: you may not create or write any table" },
      });
      return;
    }
    tab
      .upload(file, (share) => setStage({ at: "sending", share }))
      .then(
        (format) => setStage({ at: "choosing", format }),
        (error: unknown) => setStage({ at: "refused", failure: failureOf(error) }),
      );
    return () => {
      tab.close();
      refreshCatalog();
    };
  }, [tab, file, allowed, refreshCatalog]);

  function loaded(table: Name, rows: number) {
    setStage({ at: "loaded", table, rows });
    refreshCatalog();
  }

  const made = stage.at === "loaded" && catalog.relations.find((relation) => keyOf(relation) === keyOf(stage.table));
  return (
    <Dialog title={`Load ${file.name}`} onClose={onClose}>
      {stage.at === "sending" && (
        <Empty icon="upload" title={`Sending ${bytes(file.size)}…`}>
          <Meter share={stage.share} />
        </Empty>
      )}
      {stage.at === "refused" && <FailureNote failure={stage.failure} />}
      {stage.at === "choosing" && <LoadForm tab={tab} fileName={file.name} format={stage.format} onLoaded={loaded} />}
      {stage.at === "loaded" && (
        <div role="status">
          <Empty icon="check" title={`Loaded ${counted(stage.rows, "row")} into ${labelOf(stage.table)}`}>
            {made && (
              <button
                class="primary"
                ref={(button) => button?.focus()}
                onClick={(event) => {
                  event.currentTarget.closest("dialog")?.close();
                  run(previewOf(made));
                }}
              >
                Show rows
              </button>
            )}
          </Empty>
        </div>
      )}
    </Dialog>
  );
}
