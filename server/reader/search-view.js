import { accountRow } from "./account.js";
import { el, fill } from "./dom.js";
import { notice } from "./notices.js";
import { PagedList } from "./paged-list.js";
import { feedCard } from "./post.js";
import { SEARCH } from "./queries.js";
import { viewHeader } from "./view-parts.js";

/** @import { Route } from "./routes.js" */
/** @import { View } from "./types.js" */

/**
 * @param {Route} route
 * @returns {View}
 */
export function searchView({ options }) {
  const words = options.get("q") ?? "";
  const operation = { query: SEARCH, variables: { words, name: words.replace(/^@/, "") } };
  const accounts = el("nav", { class: "found-accounts", "aria-label": "Matching accounts", hidden: "" });
  const posts = new PagedList({
    operation,
    pageOf: ({ search }) => search,
    render: feedCard,
    whenEmpty: () => notice("No posts match", "A post must have every word, whole. Try fewer words."),
    onFirstPage({ searchAccounts: { nodes } }) {
      fill(accounts, ...nodes.map(accountRow)).hidden = nodes.length === 0;
    },
  });
  const title = `Search: ${words}`;
  const header = viewHeader(title, "Newest first. Put a phrase in quotation marks.", operation);
  return { title, operation, node: el("div", {}, header, accounts, posts.node) };
}
