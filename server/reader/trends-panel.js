import { request } from "./api.js";
import { el, fill } from "./dom.js";
import { TRENDING_TAGS } from "./queries.js";
import { routeTo } from "./routes.js";

/**
 * The panel is an extra, so it stays hidden if its query fails.
 * @param {HTMLElement} panel
 */
export async function showTrends(panel) {
  const data = await request({ query: TRENDING_TAGS, variables: {} }).catch(() => null);
  /** @type {{name: string}[]} */
  const tags = data?.trendingTags ?? [];
  const links = tags.map(({ name }) => el("a", { href: routeTo("tag", name) }, `#${name}`));
  fill(panel, el("h2", {}, "Trending tags"), el("div", { class: "chips" }, ...links));
  panel.hidden = links.length === 0;
}
