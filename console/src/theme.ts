import { useEffect, useState } from "preact/hooks";
import { Stored } from "./storage";

export type Theme = "system" | "light" | "dark";

const stored = new Stored<Theme>("localStorage", "theme", "system");
const systemDark = matchMedia("(prefers-color-scheme: dark)");
const changes = new EventTarget();
const announce = () => changes.dispatchEvent(new Event("change"));
systemDark.addEventListener("change", announce);

export const savedTheme = () => stored.get();

export function applyTheme(theme: Theme): void {
  stored.set(theme);
  document.documentElement.dataset.theme = theme;
  announce();
}

/** Changes whenever the colours do. It is for a canvas, which styles do not reach. */
export function useThemeVersion(): number {
  const [version, setVersion] = useState(0);
  useEffect(() => {
    const bump = () => setVersion((n) => n + 1);
    changes.addEventListener("change", bump);
    return () => changes.removeEventListener("change", bump);
  }, []);
  return version;
}

/** Returns what a colour of the theme, such as "accent", is now. */
export function themeColor(name: string): string {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}
