import { el, fill, screenReaderText } from "./dom.js";
import { liveList } from "./live-list.js";
import { notice, stub } from "./notices.js";
import { postCard } from "./post.js";
import { THREAD } from "./queries.js";
import { viewHeader } from "./view-parts.js";

/** @import { Route } from "./routes.js" */
/** @import { Post, Stub, View } from "./types.js" */

/** Deeper replies line up, or a phone would have no room for their text. */
const DEEPEST_INDENT = 4;

/**
 * @param {Route} route
 * @returns {View}
 */
export function threadView({ subject: ref }) {
  const operation = { query: THREAD, variables: { ref } };
  const lead = el("div", { class: "thread-lead" });
  const replies = liveList(
    {
      operation,
      pageOf: ({ post }) => post?.descendants,
      render: reply,
      whenEmpty: ({ post }) =>
        post
          ? notice("No replies yet", "New ones are announced here as they arrive.")
          : notice("No such post", "It was deleted or hidden, or has not reached this server."),
      onFirstPage({ post }) {
        const ancestors = post && el("div", { class: "ancestors" }, ...post.ancestors.map(cardOrStub));
        fill(lead, ancestors, post && postCard(post, { inThread: true, inFull: true }));
      },
    },
    { feed: { thread: ref }, cursorOf: ({ post }) => post?.replies.liveCursor, itemName: "reply" },
  );
  const header = viewHeader("Thread", "A post, what led to it and every reply.", operation);
  return { title: "Thread", operation, node: el("div", {}, header, lead, replies) };
}

/** @param {Post | Stub} post */
function cardOrStub(post) {
  return post.__typename === "Post" ? postCard(post, { inThread: true }) : stub(post.reason);
}

/** @param {{node: {depth: number, post: Post | Stub}}} edge */
function reply({ node: { depth, post } }) {
  const level = screenReaderText(`Reply at level ${depth}`);
  const row = el("div", { class: "reply", "data-depth": depth }, level, cardOrStub(post));
  row.style.setProperty("--indent", String(Math.min(depth - 1, DEEPEST_INDENT)));
  return row;
}
