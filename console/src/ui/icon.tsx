const paths = {
  run: "M5 3l8 5-8 5z",
  stop: "M4 4h8v8H4z",
  plan: "M6 2h4v3H6zM2 11h4v3H2zM10 11h4v3h-4zM8 5v3M4 11V8h8v3",
  table: "M2 3h12v10H2zM2 6.5h12M6.5 6.5V13",
  view: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM8 6.5a1.5 1.5 0 100 3 1.5 1.5 0 000-3z",
  live: "M1.5 8h3l2-5 3 10 2-5h3",
  key: "M5 6a2.5 2.5 0 100 5 2.5 2.5 0 000-5zM7.5 8.5H14V11M11.5 8.5v2",
  link: "M2 8h11M9.5 4.5L13 8l-3.5 3.5",
  download: "M8 2v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
  upload: "M8 11V3M4.5 6L8 2.5 11.5 6M3 13.5h10",
  first: "M11.5 4l-4 4 4 4M4.5 4v8",
  previous: "M10 4L6 8l4 4",
  next: "M6 4l4 4-4 4",
  last: "M4.5 4l4 4-4 4M11.5 4v8",
  close: "M4 4l8 8M12 4l-8 8",
  check: "M3 8.5l3.2 3L13 4.5",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  advice: "M6 11.5C6 9.5 4 9 4 6a4 4 0 018 0c0 3-2 3.5-2 5.5zM6.5 14h3",
  chart: "M3 13V8M8 13V3M13 13V6",
  nodes: "M2.5 2.5h11V7h-11zM2.5 9h11v4.5h-11zM5 4.8h.1M5 11.3h.1",
  user: "M8 2.5a2.7 2.7 0 100 5.4 2.7 2.7 0 000-5.4zM3 13.5c.5-4.5 9.5-4.5 10 0",
  system: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM8 2.5v11M8 5.5h4.8M8 8h5.5M8 10.5h4.8",
  light:
    "M8 5.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  dark: "M13.5 9.5a5.8 5.8 0 11-7-7 5 5 0 007 7z",
};

export type IconName = keyof typeof paths;

export const kindIcons = { table: "table", view: "view", "materialized view": "live", "system table": "table" } as const;

/** An icon with no label is decoration. */
export function Icon({ name, label }: { name: IconName; label?: string }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" role="img" aria-label={label} aria-hidden={!label}>
      <path d={paths[name]} />
    </svg>
  );
}

export function IconButton(props: { icon: IconName; label: string; unavailable?: boolean; onClick: () => void }) {
  // A disabled button would drop the keyboard's focus.
  return (
    <button
      type="button"
      class="quiet square"
      title={props.label}
      aria-label={props.label}
      aria-disabled={props.unavailable}
      onClick={props.unavailable ? undefined : props.onClick}
    >
      <Icon name={props.icon} />
    </button>
  );
}
