// The views that are one feed each.

import { nameOf } from "./account.js";
import { accountPicker } from "./account-picker.js";
import { request } from "./api.js";
import { chooseAccount, chosenAccount } from "./chosen-account.js";
import { el } from "./dom.js";
import { liveList } from "./live-list.js";
import { emptyServerNotice, notice } from "./notices.js";
import { feedCard } from "./post.js";
import { CATEGORY, FOLLOWING, HOT, LATEST, MENTIONS, TAG, TRENDING_CATEGORIES } from "./queries.js";
import { routeTo } from "./routes.js";
import { choiceRow, viewHeader } from "./view-parts.js";

/** @import { Route } from "./routes.js" */
/** @import { Operation, View } from "./types.js" */

const SORTS = ["Hot", "New", "Trending", "Top"];

const PERSONAL_FEEDS = {
  following: {
    title: "Following",
    summary: "Posts and reposts from everyone whom an account follows.",
    query: FOLLOWING,
    absence: "follows nobody who has posted",
  },
  mentions: {
    title: "Mentions",
    summary: "Posts and replies that name an account.",
    query: MENTIONS,
    absence: "has not been mentioned",
  },
};

export function hotView() {
  return feedView("hot", {
    title: "Hot",
    summary: "Ranked by engagement and age, in an order that holds as you scroll.",
    operation: { query: HOT, variables: {} },
    newestRoute: routeTo("latest"),
  });
}

export function latestView() {
  return feedView("latest", {
    title: "Latest",
    summary: "Every post, newest first.",
    operation: { query: LATEST, variables: {} },
  });
}

/**
 * @param {keyof typeof PERSONAL_FEEDS} field
 * @param {() => void} redraw
 * @returns {Promise<View>}
 */
export async function personalView(field, redraw) {
  const { title, summary, query, absence } = PERSONAL_FEEDS[field];
  const account = await chosenAccount();
  if (!account) {
    const header = viewHeader(title, summary, { query, variables: { account: "" } });
    return { title, tab: field, node: el("div", {}, header, emptyServerNotice()) };
  }
  const picker = accountPicker(account, (picked) => {
    chooseAccount(picked);
    redraw();
  });
  return feedView(field, {
    title,
    summary,
    operation: { query, variables: { account: account.ref } },
    feed: { [field]: account.ref },
    controls: [picker],
    whenEmpty: () => notice("Nothing here yet", `${nameOf(account)} ${absence}. Try another account.`),
  });
}

/**
 * @param {Route} route With no subject, it shows the leading category.
 * @returns {Promise<View>}
 */
export async function categoryView({ subject, options }) {
  const operation = { query: TRENDING_CATEGORIES, variables: {} };
  /** @type {{trendingCategories: {name: string}[]}} */
  const { trendingCategories } = await request(operation);
  const trending = trendingCategories.map(({ name }) => name);
  const chosen = subject || trending[0];
  const [title, summary] = ["Categories", "The ones that are getting attention now."];
  if (!chosen) {
    const absence = notice("No categories yet", "A post is in the category that it names, or else its first tag.");
    const node = el("div", {}, viewHeader(title, summary, operation), absence);
    return { title, tab: "category", operation, node };
  }
  const choices = (trending.includes(chosen) ? trending : [chosen, ...trending]).map((name) => ({
    text: name,
    href: routeTo("category", name),
    isCurrent: name === chosen,
  }));
  const topic = topicFeed("category", chosen, options);
  const controls = [choiceRow("Categories", "chips", choices), ...topic.controls];
  return feedView("category", { ...topic, title, summary, controls });
}

/** @param {Route} route */
export function tagView({ subject, options }) {
  const topic = topicFeed("tag", subject, options);
  return feedView("tag", { ...topic, title: `#${subject}`, summary: "Posts with this tag." });
}

/**
 * @param {"category" | "tag"} field
 * @param {string} name
 * @param {URLSearchParams} options
 */
function topicFeed(field, name, options) {
  const sort = SORTS.find((it) => it.toLowerCase() === options.get("sort")) ?? "Hot";
  /** @param {string} order */
  const sortedBy = (order) => routeTo(field, name, { sort: order.toLowerCase() });
  const choices = SORTS.map((text) => ({ text, href: sortedBy(text), isCurrent: text === sort }));
  return {
    operation: { query: field === "tag" ? TAG : CATEGORY, variables: { name, sort: sort.toUpperCase() } },
    feed: { [field]: name },
    newestRoute: sort === "New" ? undefined : sortedBy("New"),
    controls: [choiceRow("Order", "subtabs", choices)],
    whenEmpty: () => notice("Nothing here yet", `No post to list has the ${field} “${name}”.`),
  };
}

/**
 * @param {string} field The query's top field, and the name of its tab if it has one.
 * @param {object} parts
 * @param {string} parts.title
 * @param {string} parts.summary
 * @param {Operation} parts.operation
 * @param {object | null} [parts.feed]
 * @param {string} [parts.newestRoute]
 * @param {HTMLElement[]} [parts.controls]
 * @param {() => HTMLElement} [parts.whenEmpty]
 * @returns {View}
 */
function feedView(field, parts) {
  const { title, summary, operation, newestRoute } = parts;
  const { feed = null, controls = [], whenEmpty = emptyServerNotice } = parts;
  const list = liveList(
    { operation, pageOf: (data) => data[field], render: feedCard, whenEmpty },
    { feed, cursorOf: (data) => data[field].liveCursor, newestRoute },
  );
  const node = el("div", {}, viewHeader(title, summary, operation), ...controls, list);
  return { title, tab: field, operation, node };
}
