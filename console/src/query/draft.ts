import { Stored } from "../storage";

/** The editor's text, which outlasts a reload but not its browser tab. */
export const draftOf = (user: string) => new Stored("sessionStorage", `draft.${user}`, "");

export const forgetDraft = (user: string) => draftOf(user).set(null);
