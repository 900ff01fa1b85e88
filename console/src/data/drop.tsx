import { useLayoutEffect, useState } from "preact/hooks";
import { Empty } from "../ui/empty";

/** Takes a file that is dropped anywhere in the window, before the editor or the browser can open it. */
export function DropTarget({ enabled, onFile }: { enabled: boolean; onFile: (file: File) => void }) {
  const [depth, setDepth] = useState(0);
  const [count, setCount] = useState(1);
  useLayoutEffect(() => {
    const ended = new AbortController();
    const on = (type: "dragenter" | "dragleave" | "dragover" | "drop", act?: (data: DataTransfer) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        event.stopPropagation();
        act?.(event.dataTransfer);
      };
      addEventListener(type, listener, { capture: true, signal: ended.signal });
    };
    on("dragover");
    on("dragleave", () => setDepth((n) => Math.max(n - 1, 0)));
    on("dragenter", (data) => {
      setDepth((n) => n + 1);
      setCount(data.items.length);
    });
    on("drop", ({ files }) => {
      setDepth(0);
      if (enabled && files.length === 1 && files[0]) onFile(files[0]);
    });
    return () => ended.abort();
  }, [enabled, onFile]);
  if (depth === 0 || !enabled) return null;
  return (
    <div class="dropping">
      <Empty icon="upload" title={count > 1 ? "One file at a time, please" : "Drop the file to see its columns"} />
    </div>
  );
}
