import { useState } from "preact/hooks";
import { hasLogin, logOut } from "./api/client";
import { useConsole } from "./context";
import { forgetDraft } from "./query/draft";
import { pages, type PageName } from "./route";
import { applyTheme, savedTheme, type Theme } from "./theme";
import { Icon } from "./ui/icon";
import { Menu } from "./ui/menu";

const themes: [Theme, string][] = [
  ["system", "Follow the system"],
  ["light", "Light"],
  ["dark", "Dark"],
];

export function Brand() {
  return (
    <span class="brand">
      <img src="console/assets/icon.svg" alt="" />
      Tenon
    </span>
  );
}

export function Header({ page }: { page: PageName }) {
  const { server } = useConsole();
  const [theme, setTheme] = useState(savedTheme);
  const choose = (chosen: Theme) => {
    applyTheme(chosen);
    setTheme(chosen);
  };
  const leave = () => {
    forgetDraft(server.user);
    void logOut();
  };
  return (
    <header class="top">
      <Brand />
      <nav aria-label="Pages">
        {Object.entries(pages).map(([name, title]) => (
          <a key={name} href={`#${name}`} aria-current={name === page ? "page" : undefined}>
            {title}
          </a>
        ))}
      </nav>
      <Menu
        label="Theme"
        icon={theme}
        quiet
        items={themes.map(([name, label]) => ({ label, checked: name === theme, choose: () => choose(name) }))}
      />
      <span class="user" title={server.user}>
        <Icon name="user" />
        <span class="clip">{server.user}</span>
      </span>
      {hasLogin() && (
        <button class="quiet" onClick={leave}>
          Log out
        </button>
      )}
    </header>
  );
}
