import { Refusal, send } from "./client";
import type { Failure, Name, News } from "./types";

/** Passes on the news of a table or materialized view until that fails, or the signal ends it. */
export async function watch({ schema, name }: Name, signal: AbortSignal, onNews: (news: News) => void): Promise<never> {
  const reply = await send("POST", "watch", { schema, name }, { signal });
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let pending = ""; ;) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) throw new Refusal({ code: "", message: "the connection to the server was lost" });
    const lines = (pending + chunk.value).split("\n");
    pending = lines.pop() ?? "";
    for (const line of lines) {
      const message = JSON.parse(line) as News | Failure;
      if ("code" in message) throw new Refusal(message);
      onNews(message);
    }
  }
}
