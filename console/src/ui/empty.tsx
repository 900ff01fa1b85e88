import type { ComponentChildren } from "preact";
import { Icon, type IconName } from "./icon";

/** Says what would be here, and how to get it. */
export function Empty({ icon, title, children }: { icon: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h3>{title}</h3>
      {children}
    </div>
  );
}
