// Shows the view that the URL names, and brings earlier ones back as they were left.

import { el, fill } from "./dom.js";
import { categoryView, hotView, latestView, personalView, tagView } from "./feed-views.js";
import { errorNotice, notice } from "./notices.js";
import { profileView } from "./profile-view.js";
import { currentRoute } from "./routes.js";
import { searchView } from "./search-view.js";
import { threadView } from "./thread-view.js";
import { viewHeader } from "./view-parts.js";

/** @import { Route } from "./routes.js" */
/** @import { View } from "./types.js" */
/** @typedef {{view: View, scrollY: number, focused: Element | null}} Visit */

const VISITS_KEPT = 10;

/**
 * @param {HTMLElement} outlet
 * @param {(view: View, route: Route) => void} onShown
 */
export function startRouter(outlet, onShown) {
  /** @type {Map<number, Visit>} By the key in each history entry's state. */
  const visits = new Map();
  /** @type {Visit | undefined} */
  let shown;
  let turn = 0;

  async function navigate() {
    const [route, ownTurn, isFirst] = [currentRoute(), ++turn, !shown];
    if (shown) Object.assign(shown, { scrollY, focused: document.activeElement });
    if (!history.state) history.replaceState(Math.random(), "");
    const key = history.state;
    const visit = visits.get(key) ?? { view: await viewOf(route, redraw), scrollY: 0, focused: null };
    if (ownTurn !== turn) return;

    visits.set(key, visit);
    if (visits.size > VISITS_KEPT) visits.delete([...visits.keys()][0]);
    shown = visit;
    fill(outlet, visit.view.node);
    onShown(visit.view, route);
    if (!isFirst) restorePlace(visit);
  }

  function redraw() {
    visits.delete(history.state);
    navigate();
  }

  history.scrollRestoration = "manual";
  addEventListener("hashchange", navigate);
  navigate();
  return { redraw };
}

/** @param {Visit} visit */
function restorePlace({ view, scrollY, focused }) {
  const target = view.node.contains(focused) ? focused : view.node.querySelector("h1");
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
  scrollTo(0, scrollY);
}

/**
 * @param {Route} route
 * @param {() => void} redraw
 * @returns {Promise<View>}
 */
async function viewOf(route, redraw) {
  try {
    switch (route.section) {
      case "hot":
        return hotView();
      case "latest":
        return latestView();
      case "following":
      case "mentions":
        return await personalView(route.section, redraw);
      case "category":
        return await categoryView(route);
      case "tag":
        return tagView(route);
      case "post":
        return threadView(route);
      case "profile":
        return profileView(route);
      case "search":
        return searchView(route);
      default:
        return messageView("Not found", notice("There is no such page", "Choose a feed, or search."));
    }
  } catch (error) {
    return { ...messageView("Unavailable", errorNotice(error, redraw)), tab: route.section };
  }
}

/**
 * @param {string} title
 * @param {HTMLElement} message
 */
function messageView(title, message) {
  return { title, node: el("div", {}, viewHeader(title, ""), message) };
}
