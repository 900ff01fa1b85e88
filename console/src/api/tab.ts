import { call, failureOf, put, Refusal, send } from "./client";
import type { Catalog, Explanation, FileKind, Grid, LoadRequest, Measure, Page, Reading, Run, State } from "./types";

const sessionEnded = "08003";

/** A session on the server, which is opened when it is first needed. */
export class Tab {
  private id: string | undefined;
  private fresh = true;
  private paging = new AbortController();
  private readonly uploading = new AbortController();

  private path(rest: string): string {
    return `tabs/${this.id ?? "none"}/${rest}`;
  }

  /** Replaces a session that has ended, but runs nothing in the new one that may have counted on the old. */
  private async start<Reply extends { state: State }>(route: string, body: object): Promise<Reply> {
    const isNew = this.id === undefined;
    try {
      if (isNew && !this.fresh) throw new Refusal({ code: sessionEnded, message: "the console's session has ended" });
      this.id ??= await call<string>("POST", "tabs");
      const reply = await call<Reply>("POST", this.path(route), body);
      this.fresh = reply.state.fresh;
      return reply;
    } catch (error) {
      const failure = failureOf(error);
      if (failure.code !== sessionEnded) throw error;
      this.id = undefined;
      if (this.fresh && !isNew) return this.start(route, body);
      this.fresh = true;
      const hint = "Its open transaction, settings and temporary tables are gone, so nothing was run. Run again to start afresh.";
      throw new Refusal({ ...failure, hint });
    }
  }

  get isOpen(): boolean {
    return this.id !== undefined;
  }

  run(sql: string): Promise<Run> {
    this.paging.abort(); // The results are about to go, and their last page may be far off.
    this.paging = new AbortController();
    return this.start<Run>("run", { sql });
  }

  explain = (sql: string, cursor: number, measure: Measure) => this.start<Explanation>("explain", { sql, cursor, measure });
  /** A negative start asks for the last page. */
  page = (result: number, start: number, count: number) =>
    call<Page>("POST", this.path("page"), { result, start, count }, { signal: this.paging.signal });
  progress = () => call<number>("GET", this.path("progress"));
  catalog = () => call<Catalog>("GET", `catalog?tab=${this.id ?? ""}`);
  preview = (reading: Reading) => call<Grid>("POST", this.path("preview"), reading);
  load = (request: LoadRequest) => call<number>("POST", this.path("load"), request);
  /** What is cancelled reports that itself. */
  cancel = () => void send("POST", this.path("cancel")).catch(() => undefined);

  /** Has the browser save a result, and returns once the server has sent it all. */
  async download(result: number, kind: FileKind): Promise<void> {
    const ticket = await call<string>("POST", this.path("downloads"), { result, kind });
    Object.assign(document.createElement("a"), { href: `console/downloads/${ticket}`, download: "" }).click();
    await call("GET", this.path(`downloads/${ticket}`));
  }

  /** Returns the file's format. */
  async upload(file: File, onProgress: (share: number) => void): Promise<string> {
    this.id ??= await call<string>("POST", "tabs");
    return put<string>(this.path(`upload?name=${encodeURIComponent(file.name)}`), file, onProgress, this.uploading.signal);
  }

  close(): void {
    this.uploading.abort();
    // If this is lost, the server ends the session once it has been idle.
    if (this.id) send("DELETE", `tabs/${this.id}`, undefined, { keepalive: true }).catch(() => undefined);
    this.id = undefined;
  }
}
