import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, type IconName } from "./icon";

export interface MenuItem {
  label: string;
  note?: string;
  checked?: boolean;
  choose: () => void;
}

export function Menu({ label, icon, quiet, items }: { label: string; icon: IconName; quiet?: boolean; items: MenuItem[] }) {
  const [open, setOpen] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => list.current?.querySelector("button")?.focus(), [open]);

  function close() {
    setOpen(false);
    opener.current?.focus();
  }

  function navigate(event: KeyboardEvent) {
    const buttons = [...(list.current?.querySelectorAll("button") ?? [])];
    const at = buttons.findIndex((button) => button === document.activeElement);
    const to = { ArrowDown: (at + 1) % buttons.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (to !== undefined) buttons.at(to)?.focus();
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  }

  return (
    <div
      class="menu"
      onMouseDown={(e) => open && e.preventDefault()} // Safari gives a clicked button no focus
      onFocusOut={(e) => e.currentTarget.contains(e.relatedTarget as Node | null) || setOpen(false)}
    >
      <button
        ref={opener}
        class={quiet ? "quiet square" : ""}
        title={quiet ? label : undefined}
        aria-label={label}
        aria-haspopup="menu"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <Icon name={icon} />
        {!quiet && label}
      </button>
      {open && (
        <div ref={list} role="menu" aria-label={label} onKeyDown={navigate}>
          {items.map((item) => (
            <button
              key={item.label}
              role={item.checked === undefined ? "menuitem" : "menuitemradio"}
              aria-checked={item.checked}
              tabIndex={-1}
              onClick={() => {
                close();
                item.choose();
              }}
            >
              <span>
                {item.label}
                {item.note && <small>{item.note}</small>}
              </span>
              {item.checked && <Icon name="check" />}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
