// The "new posts" bar. A custom element, so that it listens only while its view is shown.

import { button, el, fill, screenReaderText } from "./dom.js";
import { followFeed } from "./feed-events.js";
import { noun } from "./format.js";
import { icon } from "./icons.js";

/** @import { Connection, FeedEvent } from "./feed-events.js" */

const MOST_COUNTED = 99;
const CONNECTION_TEXT = { live: "Live", reconnecting: "Reconnecting…", refused: "Not live" };

/**
 * @typedef {object} LiveFeed
 * @property {object | null} feed A `FeedSelector`, or null for every post.
 * @property {string} after The page's `liveCursor`.
 * @property {string} itemName
 * @property {() => void} onShow
 * @property {(event: FeedEvent) => void} onEvent
 */

export class LiveBar extends HTMLElement {
  /** @type {LiveFeed | null} */
  #live = null;
  /** @type {Set<string>} */
  #newIds = new Set();
  #hasMissedEvents = false;
  #listening = new AbortController();
  #connection = el("span", { class: "connection" });
  #count = el("span");
  #show = button("button primary", () => this.#live?.onShow(), icon("up"), this.#count);
  #announcement = screenReaderText("");

  /** @param {LiveFeed} live */
  follow(live) {
    this.#live = live;
    this.#newIds.clear();
    this.#hasMissedEvents = false;
    this.#announcement.role = "status";
    fill(this, this.#connection, this.#show, this.#announcement);
    this.#draw();
    this.#listenIfSeen();
  }

  connectedCallback() {
    document.addEventListener("visibilitychange", this.#listenIfSeen);
    this.#listenIfSeen();
  }

  disconnectedCallback() {
    document.removeEventListener("visibilitychange", this.#listenIfSeen);
    this.#listening.abort();
  }

  // A browser has six connections to a host, which background tabs would use up.
  #listenIfSeen = () => {
    this.#listening.abort();
    const live = this.#live;
    if (!live || !this.isConnected || document.hidden) return;
    this.#listening = new AbortController();
    followFeed({
      feed: live.feed,
      after: live.after,
      signal: this.#listening.signal,
      onConnection: (connection) => this.#showConnection(connection),
      onEvent: (event) => {
        live.after = event.cursor;
        this.#tally(event);
        live.onEvent(event);
      },
    });
  };

  /** @param {Connection} connection */
  #showConnection(connection) {
    this.#connection.textContent = CONNECTION_TEXT[connection];
    this.#connection.classList.toggle("up", connection === "live");
    if (connection === "refused") {
      // The cursor may be another database's, and a fresh page brings a fresh one.
      this.#hasMissedEvents = true;
      this.#draw();
    }
  }

  /** @param {FeedEvent} event */
  #tally({ kind, postId }) {
    if (kind === "ADDED" && this.#newIds.size <= MOST_COUNTED) this.#newIds.add(postId);
    if (kind === "REMOVED") this.#newIds.delete(postId);
    if (kind === "GAP") this.#hasMissedEvents = true;
    this.#draw();
  }

  #draw() {
    const { size } = this.#newIds;
    const hasNews = size > 0 || this.#hasMissedEvents;
    const count = size > MOST_COUNTED ? `${MOST_COUNTED}+` : size;
    this.#count.textContent = this.#hasMissedEvents
      ? "Catch up"
      : `${count} new ${noun(size, this.#live?.itemName ?? "")}`;
    // Said once, as a running count would drown a screen reader.
    if (hasNews === this.#show.hidden) this.#announcement.textContent = hasNews ? "There are new posts." : "";
    this.#show.hidden = !hasNews;
    this.classList.toggle("has-news", hasNews);
  }
}

customElements.define("live-bar", LiveBar);
