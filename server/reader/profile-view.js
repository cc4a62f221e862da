import { accountRow, avatar, handleOf, nameOf, tinted } from "./account.js";
import { el, fill } from "./dom.js";
import { externalImage, externalLink, webUrl } from "./external.js";
import { compact, noun } from "./format.js";
import { labelBadges } from "./labels.js";
import { liveList } from "./live-list.js";
import { notice } from "./notices.js";
import { PagedList } from "./paged-list.js";
import { feedCard } from "./post.js";
import { PROFILE_POSTS, profileAccounts } from "./queries.js";
import { routeTo } from "./routes.js";
import { choiceRow, viewHeader } from "./view-parts.js";

/** @import { Listing } from "./paged-list.js" */
/** @import { Route } from "./routes.js" */
/** @import { Profile, View } from "./types.js" */

/** @type {{name: string, text: string, kind?: string, accounts?: "followers" | "following"}[]} */
const TABS = [
  { name: "posts", text: "Posts", kind: "BLOG" },
  { name: "replies", text: "Replies", kind: "REPLIES" },
  { name: "received", text: "Received", kind: "REPLIES_RECEIVED" },
  { name: "media", text: "Media", kind: "MEDIA" },
  { name: "likes", text: "Likes", kind: "LIKES" },
  { name: "followers", text: "Followers", accounts: "followers" },
  { name: "following", text: "Following", accounts: "following" },
];

/**
 * @param {Route} route
 * @returns {View}
 */
export function profileView({ subject: ref, options }) {
  const tab = TABS.find(({ name }) => name === options.get("tab")) ?? TABS[0];
  const { kind, accounts } = tab;
  const operation = accounts
    ? { query: profileAccounts(accounts), variables: { ref } }
    : { query: PROFILE_POSTS, variables: { ref, kind } };
  const choices = TABS.map(({ name, text }) => ({
    text,
    href: routeTo("profile", ref, { tab: name }),
    isCurrent: name === tab.name,
  }));
  const lead = el("div");

  /** @type {Listing<any>} */
  const listing = {
    operation,
    pageOf: ({ account }) => account?.[accounts ?? "posts"],
    render: accounts ? ({ node }) => accountRow(node) : feedCard,
    whenEmpty: ({ account }) =>
      account
        ? notice("Nothing here yet", `${nameOf(account)} has nothing under “${tab.text}”.`)
        : notice("No such account", "It is deactivated or hidden, or has not reached this server."),
    onFirstPage: ({ account }) =>
      fill(lead, account && profileCard(account), account && choiceRow("Profile", "subtabs", choices)),
  };
  // Only the blog has a subscription.
  const list =
    kind === "BLOG"
      ? liveList(listing, { feed: { author: ref }, cursorOf: ({ account }) => account?.posts.liveCursor })
      : new PagedList(listing).node;
  const node = el("div", {}, viewHeader("Profile", "An account and what it has done.", operation), lead, list);
  return { title: `Profile of ${ref}`, operation, node };
}

/** @param {Profile} profile */
function profileCard(profile) {
  /** @type {(count: number, text: string) => HTMLElement} */
  const figure = (count, text) => el("span", {}, el("strong", {}, compact(count)), ` ${text}`);
  const sites = [profile.website, profile.url].map((url) => {
    const host = webUrl(url)?.host;
    return host && externalLink(url, null, host);
  });
  return el(
    "div",
    { class: "profile" },
    tinted(el("div", { class: "banner" }, externalImage(profile.bannerUrl, "")), profile),
    avatar(profile),
    el("h2", {}, el("bdi", {}, nameOf(profile))),
    el("p", { class: "handle" }, el("bdi", {}, handleOf(profile))),
    labelBadges(profile.labels),
    profile.bio && el("p", { class: "text", dir: "auto" }, profile.bio),
    el(
      "p",
      { class: "facts" },
      figure(profile.postCount, noun(profile.postCount, "post")),
      figure(profile.followerCount, noun(profile.followerCount, "follower")),
      figure(profile.followingCount, "following"),
      profile.location && el("bdi", {}, profile.location),
      ...sites,
    ),
  );
}
