// Follows a feed over server-sent events, and resumes where it left off after a drop.

import { ApiError, dataOf, send } from "./api.js";
import { FEED_EVENTS } from "./queries.js";

/** @import { Operation } from "./types.js" */
/** @typedef {{kind: "ADDED" | "UPDATED" | "REMOVED" | "GAP", cursor: string, postId: string}} FeedEvent */
/** @typedef {"live" | "reconnecting" | "refused"} Connection */

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 15_000;
/** The server writes every 12 s, so a longer silence is a connection that died unannounced. */
const SILENCE_MS = 40_000;

/**
 * Runs until `signal` aborts or the server refuses the subscription.
 * @param {object} subscription
 * @param {object | null} subscription.feed A `FeedSelector`.
 * @param {string} subscription.after
 * @param {AbortSignal} subscription.signal
 * @param {(event: FeedEvent) => void} subscription.onEvent
 * @param {(connection: Connection) => void} subscription.onConnection
 */
export async function followFeed({ feed, after, signal, onEvent, onConnection }) {
  let retryMs = FIRST_RETRY_MS;
  while (!signal.aborted) {
    try {
      const operation = { query: FEED_EVENTS, variables: { feed, after } };
      for await (const result of results(operation, signal, () => onConnection("live"))) {
        const event = dataOf(result).feedEvents;
        [after, retryMs] = [event.cursor, FIRST_RETRY_MS];
        onEvent(event);
      }
    } catch (error) {
      if (error instanceof ApiError && error.code !== "UNAVAILABLE" && error.code !== "INTERNAL") {
        return onConnection("refused");
      }
    }
    if (signal.aborted) return;
    onConnection("reconnecting");
    await new Promise((resolve) => setTimeout(resolve, retryMs));
    retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
  }
}

/**
 * The results that one connection delivers.
 * @param {Operation} operation
 * @param {AbortSignal} signal
 * @param {() => void} onOpen
 */
async function* results(operation, signal, onOpen) {
  const hangUp = new AbortController();
  const watchSilence = () => setTimeout(() => hangUp.abort(), SILENCE_MS);
  let silence = watchSilence();
  try {
    const response = await send(operation, "text/event-stream", AbortSignal.any([signal, hangUp.signal]));
    if (!response.ok || !response.body) return;
    onOpen();
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      clearTimeout(silence);
      silence = watchSilence();
      const messages = (unfinished + chunk.value).split("\n\n");
      unfinished = messages.pop() ?? "";
      for (const message of messages.filter((it) => /^event: ?next$/m.test(it))) {
        yield JSON.parse(message.match(/(?:^|\n)data:([^\n]*)/)?.[1] ?? "");
      }
    }
  } finally {
    clearTimeout(silence);
    hangUp.abort();
  }
}
