import type { ComponentChildren } from "preact";
import type { Failure } from "../api/types";

export const isCancel = (failure: Failure) => failure.code === "57014" && failure.message.includes("user request");

export function FailureNote({ failure, place, children }: { failure: Failure; place?: string; children?: ComponentChildren }) {
  const cancelled = isCancel(failure);
  return (
    <div class={cancelled ? "note" : "note bad"} role="alert">
      <p class="headline">
        <strong>{cancelled ? "Cancelled" : failure.message}</strong>
        <small>{[place, failure.code && `SQLSTATE ${failure.code}`].filter(Boolean).join(" · ")}</small>
      </p>
      {failure.detail && <p>{failure.detail}</p>}
      {failure.hint && <p>{failure.hint}</p>}
      {children}
    </div>
  );
}
