// A paged list of posts that a subscription keeps current.

import { request } from "./api.js";
import { el } from "./dom.js";
import { LiveBar } from "./live-bar.js";
import { stub } from "./notices.js";
import { PagedList } from "./paged-list.js";
import { redrawCard } from "./post.js";
import { POST_BY_ID } from "./queries.js";

/** @import { FeedEvent } from "./feed-events.js" */
/** @import { Listing } from "./paged-list.js" */

/**
 * @template Edge
 * @param {Listing<Edge>} listing
 * @param {object} live
 * @param {object | null} live.feed A `FeedSelector`, or null for every post.
 * @param {(data: any) => string | undefined} live.cursorOf
 * @param {string} [live.itemName]
 * @param {string} [live.newestRoute] Where a ranked list sends people, as new posts rank low.
 */
export function liveList(listing, { feed, cursorOf, itemName = "post", newestRoute }) {
  const bar = new LiveBar();
  bar.hidden = true;
  const onShow = () => (newestRoute ? location.assign(newestRoute) : list.restart());
  /** @param {FeedEvent} event */
  const onEvent = (event) => amendCard(list.node, event);
  /** @type {PagedList<Edge>} */
  const list = new PagedList({
    ...listing,
    onFirstPage(data) {
      listing.onFirstPage?.(data);
      const after = cursorOf(data);
      bar.hidden = !after;
      if (after) bar.follow({ feed, after, itemName, onShow, onEvent });
    },
  });
  return el("div", {}, bar, list.node);
}

/**
 * @param {HTMLElement} list
 * @param {FeedEvent} event
 */
async function amendCard(list, { kind, postId }) {
  const findCard = () => list.querySelector(`[data-id="${CSS.escape(postId)}"]`);
  if (kind === "REMOVED") {
    findCard()?.replaceWith(stub(kind));
  } else if (kind === "UPDATED" && findCard()) {
    // If this fails the card keeps its old text, and the bar shows that the server is away.
    const data = await request({ query: POST_BY_ID, variables: { id: postId } }).catch(() => null);
    const card = findCard();
    if (card && data?.node) redrawCard(card, data.node);
  }
}
