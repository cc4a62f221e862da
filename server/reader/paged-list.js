// A Relay connection as an endless list.

import { ApiError, request } from "./api.js";
import { button, el, fill } from "./dom.js";
import { errorNotice } from "./notices.js";

/** @import { Operation, Page } from "./types.js" */

/**
 * @template Edge
 * @typedef {object} Listing
 * @property {Operation} operation It must take `$after`.
 * @property {(data: any) => Page<Edge> | undefined} pageOf Undefined if the list's owner is missing.
 * @property {(edge: Edge) => HTMLElement} render
 * @property {(data: any) => HTMLElement} whenEmpty
 * @property {(data: any) => void} [onFirstPage]
 */

/** @template Edge */
export class PagedList {
  #listing;
  #note = el("p", { class: "note", role: "status" });
  #items = el("div", { class: "items" });
  #end = el("div", { class: "list-end" });
  #more = button("button", () => this.#load(this.#endCursor), "Load more");
  #nearEnd = new IntersectionObserver(
    (entries) => entries.some((it) => it.isIntersecting) && this.#load(this.#endCursor),
    { rootMargin: "600px" },
  );
  /** @type {string | null} */
  #endCursor = null;
  /** @type {Promise<any> | null} */
  #awaited = null;

  node = el("div", { class: "list", tabindex: -1 }, this.#note, this.#items, this.#end);

  /** @param {Listing<Edge>} listing */
  constructor(listing) {
    this.#listing = listing;
    fill(this.#end, el("p", { class: "loading" }, "Loading…"));
    this.#load(null);
  }

  /** Starts again from the first page, at the top. */
  async restart(note = "") {
    await this.#load(null);
    this.#note.textContent = note;
    if (this.node.isConnected) {
      this.node.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
  }

  /** @param {string | null} after */
  async #load(after) {
    if (after && this.#awaited) return;
    const { query, variables } = this.#listing.operation;
    const answer = request({ query, variables: after ? { ...variables, after } : variables });
    this.#awaited = answer;
    this.#nearEnd.disconnect();
    this.#items.ariaBusy = "true";

    const { data, error } = await answer.then(
      (data) => ({ data, error: null }),
      (error) => ({ data: null, error }),
    );
    // A restart has overtaken this page.
    if (this.#awaited !== answer) return;
    this.#awaited = null;
    this.#items.ariaBusy = "false";

    if (after && error instanceof ApiError && error.code === "CURSOR_EXPIRED") {
      await this.restart("The ranking has moved on, so the list starts again from the top.");
    } else if (error) {
      this.#showError(error, after);
    } else {
      this.#showPage(data, after === null);
    }
  }

  /**
   * @param {unknown} error
   * @param {string | null} after
   */
  #showError(error, after) {
    // Without its first page, what is listed is stale and would push the error out of view.
    if (!after) fill(this.#items);
    fill(this.#end, errorNotice(error, () => this.#load(after)));
  }

  /**
   * @param {any} data
   * @param {boolean} isFirst
   */
  #showPage(data, isFirst) {
    const { pageOf, render, whenEmpty, onFirstPage } = this.#listing;
    const page = pageOf(data);
    const added = page?.edges.map(render) ?? [];
    if (isFirst) {
      fill(this.#items);
      onFirstPage?.(data);
    }
    this.#items.append(...added);
    // The button moves past the new items, and a keyboard should not skip them with it.
    if (this.#end.contains(document.activeElement)) {
      const next = added[0] ?? this.node;
      next.tabIndex = -1;
      next.focus({ preventScroll: true });
    }

    this.#endCursor = page?.pageInfo.endCursor ?? null;
    if (page?.pageInfo.hasNextPage) {
      fill(this.#end, this.#more);
      this.#nearEnd.observe(this.#more);
    } else {
      fill(this.#end, this.#items.hasChildNodes() ? el("p", {}, "That is all.") : whenEmpty(data));
    }
  }
}
