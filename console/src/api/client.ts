import { Stored } from "../storage";
import type { Failure } from "./types";

const tokenHeader = "X-Tenon-Console";
const noToken = "none";
const storedToken = new Stored("localStorage", "login", noToken);
let token = storedToken.get();
let onLoggedOut: (() => void) | undefined;

export class Refusal extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

const unreachable = () =>
  new Refusal({
    code: "",
    message: "the server did not answer",
    hint: "Check that it is running. A write that was under way may or may not have been made.",
  });

const aborted = () => new Refusal({ code: "57014", message: "canceling statement due to user request" });

export const failureOf = (error: unknown): Failure =>
  error instanceof Refusal ? error.failure : { code: "", message: error instanceof Error ? error.message : String(error) };

export const hasLogin = () => token !== noToken;

export function whenLoggedOut(listener: () => void): () => void {
  onLoggedOut = listener;
  return () => (onLoggedOut = undefined);
}

function dropLogin(): void {
  if (storedToken.get() === token) storedToken.set(null);
  token = storedToken.get(); // Another tab may have logged in again.
  onLoggedOut?.();
}

function refusalOf(status: number, body: string, sentToken: string): Refusal {
  if (status === 401 && sentToken === token && hasLogin()) dropLogin();
  try {
    // A request that the server turns away at its door gets an error in Druid's form.
    const parsed = JSON.parse(body) as Partial<Failure> & { errorMessage?: string };
    return new Refusal({ code: "", message: parsed.errorMessage ?? body, ...parsed });
  } catch {
    return new Refusal({ code: "", message: `the server answered with status ${status}` });
  }
}

/** Returns a good reply, whose body is yet to be read. */
export async function send(method: string, path: string, body?: object, options?: RequestInit): Promise<Response> {
  const sent = token;
  const reply = await fetch(`console/${path}`, {
    method,
    headers: { [tokenHeader]: sent, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    ...options,
  }).catch(() => Promise.reject(options?.signal?.aborted ? aborted() : unreachable()));
  if (!reply.ok) throw refusalOf(reply.status, await reply.text(), sent);
  return reply;
}

export async function call<Reply>(method: string, path: string, body?: object, options?: RequestInit): Promise<Reply> {
  const reply = await send(method, path, body, options);
  return (await reply.json().catch(() => Promise.reject(unreachable()))) as Reply;
}

/** Is call for a file, as fetch does not tell how much it has sent. */
export function put<Reply>(path: string, file: File, onProgress: (share: number) => void, signal: AbortSignal): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const sent = token;
    request.open("PUT", `console/${path}`);
    request.setRequestHeader(tokenHeader, sent);
    request.upload.onprogress = (event) => onProgress(event.loaded / Math.max(event.total, 1));
    request.onerror = request.onabort = () =>
      reject(
        new Refusal({
          code: "",
          message: "the file could not be sent",
          hint: "Check that it is a file, and that the server is running.",
        }),
      );
    request.onload = () => {
      if (request.status === 200) resolve(JSON.parse(request.responseText) as Reply);
      else reject(refusalOf(request.status, request.responseText, sent));
    };
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}

export async function logIn(user: string, password: string): Promise<void> {
  token = await call<string>("POST", "login", { user, password });
  storedToken.set(token);
}

export async function logOut(): Promise<void> {
  await send("POST", "logout").catch(() => undefined); // This browser forgets the token either way.
  if (hasLogin()) dropLogin();
}
