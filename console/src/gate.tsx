import { useCallback, useEffect, useState } from "preact/hooks";
import { call, failureOf, whenLoggedOut } from "./api/client";
import type { Catalog, Failure, Server } from "./api/types";
import { App } from "./app";
import { Login } from "./login";
import { FailureNote } from "./ui/failure";

type Standing = { at: "start" | "login" } | { at: "failed"; failure: Failure } | { at: "in"; server: Server; catalog: Catalog };

/** Shows the console to whoever may use it, and the login to others. */
export function Gate() {
  const [standing, setStanding] = useState<Standing>({ at: "start" });
  const enter = useCallback(() => {
    Promise.all([call<Server>("GET", "server"), call<Catalog>("GET", "catalog")]).then(
      ([server, catalog]) => setStanding({ at: "in", server, catalog }),
      (error: unknown) => {
        const failure = failureOf(error);
        setStanding(failure.code === "28P01" ? { at: "login" } : { at: "failed", failure });
      },
    );
  }, []);
  useEffect(() => {
    enter();
    return whenLoggedOut(() => {
      setStanding({ at: "start" });
      enter();
    });
  }, [enter]);

  switch (standing.at) {
    case "start":
      return null;
    case "login":
      return <Login onDone={enter} />;
    case "failed":
      return (
        <main class="login">
          <div class="card">
            <FailureNote failure={standing.failure} />
            <button onClick={enter}>Try again</button>
          </div>
        </main>
      );
    case "in":
      return <App server={standing.server} firstCatalog={standing.catalog} />;
  }
}
