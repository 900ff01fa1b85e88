import { useEffect, useRef, useState } from "preact/hooks";
import { failureOf, logIn } from "./api/client";
import type { Failure } from "./api/types";
import { FailureNote } from "./ui/failure";
import { Brand } from "./header";

export function Login({ onDone }: { onDone: () => void }) {
  const [user, setUser] = useState("tenon");
  const [failure, setFailure] = useState<Failure>();
  const password = useRef<HTMLInputElement>(null);
  useEffect(() => {
    document.title = "Log in · Tenon";
    password.current?.focus();
  }, []);

  function submit(event: Event) {
    event.preventDefault();
    logIn(user, password.current?.value ?? "").then(onDone, (error: unknown) => {
      setFailure(failureOf(error));
      password.current?.select();
    });
  }

  return (
    <main class="login">
      <form class="card" onSubmit={submit}>
        <h1>
          <Brand />
        </h1>
        <label>
          User
          <input
            required
            autocomplete="username"
            autocapitalize="none"
            value={user}
            onInput={(e) => setUser(e.currentTarget.value)}
          />
        </label>
        <label>
          Password
          <input ref={password} type="password" autocomplete="current-password" />
        </label>
        {failure && <FailureNote failure={{ ...failure, code: "" }} />}
        <button class="primary">Log in</button>
        <p class="muted">
          The password of <code>tenon</code> is the server’s <code>TENON_PASSWORD</code>.
        </p>
      </form>
    </main>
  );
}
