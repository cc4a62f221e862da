// Wires up the frame that stays around every view.

import { byId, el, fill } from "./dom.js";
import { age } from "./format.js";
import { icon } from "./icons.js";
import { startRouter } from "./router.js";
import { routeTo } from "./routes.js";
import { watchSources } from "./sources-panel.js";
import { showTrends } from "./trends-panel.js";

/** @type {[section: string, text: string, icon: import("./icons.js").IconName][]} */
const TABS = [
  ["hot", "Hot", "flame"],
  ["latest", "Latest", "clock"],
  ["following", "Following", "people"],
  ["mentions", "Mentions", "at"],
  ["category", "Categories", "grid"],
];
const AGE_REFRESH_MS = 30_000;

const searchWords = /** @type {HTMLInputElement} */ (byId("search-words"));
const tabLinks = TABS.map(([section, text, name]) => {
  const link = el("a", { href: routeTo(section), "data-section": section }, icon(name), text);
  link.addEventListener("click", () => link.hash === location.hash && router.redraw());
  return link;
});
fill(byId("tabs"), ...tabLinks);

const router = startRouter(byId("view"), ({ title, tab, operation }, { options }) => {
  document.title = `${title} · Feedloom`;
  for (const link of tabLinks) {
    link.ariaCurrent = link.dataset.section === tab ? "page" : null;
  }
  searchWords.value = options.get("q") ?? "";
  // The fragments that follow are left to the playground.
  byId("operation").textContent = operation?.query.split("\n\n")[0] ?? "";
});

byId("skip").addEventListener("click", () => byId("view").focus());

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  const route = routeTo("search", "", { q: searchWords.value.trim() });
  if (route === location.hash) router.redraw();
  else location.hash = route;
});

setInterval(() => {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = age(time.dateTime);
  }
}, AGE_REFRESH_MS);

watchSources(byId("sources"));
showTrends(byId("trends"));
