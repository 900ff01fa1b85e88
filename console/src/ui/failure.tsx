import type { ComponentChildren } from "preact";
import type { Failure } from "../api/types";

export const isCancel = (failure: Failure) => failure.code === "57014" && failure.message.includes("user request");

export function FailureNote({ failure, children }: { failure: Failure; children?: ComponentChildren }) {
  const cancelled = isCancel(failure);
  return (
    <div class={cancelled ? "note" : "note bad"} role="alert">
      <p class="headline">
        <strong>{cancelled ? "Cancelled" : failure.message}</strong>
        {failure.code && <code class="muted">SQLSTATE {failure.code}</code>}
      </p>
      {failure.detail && <p>{failure.detail}</p>}
      {failure.hint && <p>{failure.hint}</p>}
      {children}
    </div>
  );
}
