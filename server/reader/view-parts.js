// The furniture that views share.

import { el } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Operation } from "./types.js" */

/**
 * @param {string} title
 * @param {string} summary
 * @param {Operation} [operation]
 */
export function viewHeader(title, summary, operation) {
  return el(
    "div",
    { class: "view-header" },
    el("h1", { tabindex: -1 }, el("bdi", {}, title)),
    operation && playgroundLink(operation),
    el("p", {}, summary),
  );
}

/**
 * A row of links to the variants of a view.
 * @param {string} label
 * @param {"chips" | "subtabs"} style
 * @param {{text: string, href: string, isCurrent: boolean}[]} choices
 */
export function choiceRow(label, style, choices) {
  const links = choices.map(({ text, href, isCurrent }) =>
    el("a", { href, "aria-current": isCurrent && "true" }, text),
  );
  const row = el("nav", { class: style, "aria-label": label }, ...links);
  // On a phone the row scrolls, and it has no size to scroll by until it is shown.
  const onceShown = new ResizeObserver(() => {
    if (!row.isConnected) return;
    const current = links.find((link) => link.ariaCurrent);
    row.scrollLeft = (current?.offsetLeft ?? 0) - row.offsetLeft - row.clientWidth / 2;
    onceShown.disconnect();
  });
  onceShown.observe(row);
  return row;
}

/** @param {Operation} operation */
function playgroundLink({ query, variables }) {
  const tab = new URLSearchParams({ query, variables: JSON.stringify(variables, null, 2) });
  const attributes = { class: "button", href: `playground#${tab}`, target: "_blank" };
  return el("a", attributes, icon("code"), "Open in playground");
}
