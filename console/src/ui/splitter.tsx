const least = 60;
const step = 24;

/** Sets the height of what is above it, by dragging or with the arrow keys. */
export function Splitter({ label, height, onChange }: { label: string; height: number; onChange: (height: number) => void }) {
  const most = Math.max(innerHeight - 240, least);
  const set = (wanted: number) => onChange(Math.round(Math.min(Math.max(wanted, least), most)));

  function drag(handle: HTMLElement, event: PointerEvent) {
    if (handle.hasPointerCapture(event.pointerId)) set(height + event.clientY - handle.getBoundingClientRect().top);
  }

  function onKeyDown(event: KeyboardEvent) {
    const change = { ArrowUp: -step, ArrowDown: step }[event.key];
    if (!change) return;
    event.preventDefault();
    set(height + change);
  }

  return (
    <div
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-valuenow={height}
      aria-valuemin={least}
      aria-valuemax={most}
      onPointerDown={(e) => e.currentTarget.setPointerCapture(e.pointerId)}
      onPointerMove={(e) => drag(e.currentTarget, e)}
      onKeyDown={onKeyDown}
    />
  );
}
