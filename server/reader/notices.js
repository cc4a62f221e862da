// What stands in for content that is absent.

import { button, el } from "./dom.js";

/** @type {Record<string, string>} */
const ABSENCES = {
  DELETED: "This post was deleted.",
  TAKEN_DOWN: "This post was taken down.",
  BLOCKED: "This post is not shown to everyone.",
  AUTHOR_INACTIVE: "This post's author is deactivated.",
  NOT_INDEXED: "This post has not reached this server.",
  FILTERED: "This post is hidden by a label.",
  REMOVED: "This post is no longer here.",
};

/** @param {string} reason An `UnavailableReason`, or the feed event `REMOVED`. */
export function stub(reason) {
  return el("p", { class: "stub" }, ABSENCES[reason] ?? "This post cannot be shown.");
}

/**
 * @param {string} heading
 * @param {string} advice
 */
export function notice(heading, advice) {
  return el("div", { class: "notice" }, el("h2", {}, heading), el("p", {}, advice));
}

/**
 * @param {unknown} error
 * @param {() => void} retry
 */
export function errorNotice(error, retry) {
  const node = notice("That did not load", error instanceof Error ? error.message : String(error));
  node.setAttribute("role", "alert");
  node.append(button("button", retry, "Try again"));
  return node;
}

export function emptyServerNotice() {
  return notice(
    "No posts yet",
    "Publish or import some events, or start the server with --hive or --bluesky. " +
      "“feedloom demo” serves a simulated network.",
  );
}
