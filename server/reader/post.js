import { avatar, handleOf, nameOf, names } from "./account.js";
import { attachments } from "./attachments.js";
import { el, screenReaderText } from "./dom.js";
import { externalLink, webUrl } from "./external.js";
import { age, compact, noun } from "./format.js";
import { icon } from "./icons.js";
import { labelBadges } from "./labels.js";
import { richText } from "./rich-text.js";
import { routeTo } from "./routes.js";

/** @import { Account, FeedEdge, Post } from "./types.js" */

/** Longer text gives way to its excerpt, except in the post's own view. */
const LONGEST_IN_FEEDS = 700;
const TAGS_SHOWN = 5;

/**
 * @typedef {object} Placement
 * @property {Account | null} [repostedBy]
 * @property {boolean} [inThread] Its parent is in view, so need not be named.
 * @property {boolean} [inFull] It is what the view is about.
 */

/** @type {WeakMap<Element, Placement>} */
const placements = new WeakMap();

/** @param {FeedEdge} edge */
export function feedCard({ node, repostedBy }) {
  return postCard(node, { repostedBy });
}

/**
 * @param {Post} post
 * @param {Placement} placement
 */
export function postCard(post, placement) {
  const { repostedBy, inThread = false, inFull = false } = placement;
  const repliedTo = !inThread && post.parent?.author;
  const card = el(
    "article",
    { class: inFull ? "post in-full" : "post", "data-id": post.id },
    repostedBy && el("p", { class: "context" }, icon("repost"), profileLink(repostedBy, nameOf), " reposted"),
    avatar(post.author),
    el(
      "div",
      { class: "post-body" },
      byline(post),
      repliedTo && el("p", { class: "context" }, "Replying to ", profileLink(repliedTo, handleOf)),
      labelBadges(post.labels),
      post.title && el("h2", { dir: "auto" }, post.title),
      text(post, inFull),
      tagsOutsideText(post),
      ...attachments(post, inFull),
      footer(post, placement),
    ),
  );
  if (!inFull) card.addEventListener("click", (event) => openUnlessBusy(event, post));
  placements.set(card, placement);
  return card;
}

/**
 * @param {Element} card
 * @param {Post} post Its post after an edit.
 */
export function redrawCard(card, post) {
  card.replaceWith(postCard(post, placements.get(card) ?? {}));
}

/**
 * A shortcut for pointers. The keyboard has the time and the reply count, which are links.
 * @param {MouseEvent} event
 * @param {Post} post
 */
function openUnlessBusy({ target }, post) {
  const isControl = target instanceof Element && target.closest("a, summary");
  if (!isControl && !getSelection()?.toString()) location.hash = routeTo("post", post.ref);
}

/**
 * @param {Account} account
 * @param {(account: Account) => string} label
 */
function profileLink(account, label) {
  return el("a", { href: routeTo("profile", account.ref) }, el("bdi", {}, label(account)));
}

/** @param {Post} post */
function byline({ author, ref, createdAt, editedAt }) {
  const title = new Date(createdAt).toLocaleString();
  return el(
    "div",
    { class: "byline" },
    el("a", { class: "author", href: routeTo("profile", author.ref) }, names(author)),
    editedAt && el("span", { class: "when" }, "edited"),
    el("a", { class: "when", href: routeTo("post", ref) }, el("time", { datetime: createdAt, title }, age(createdAt))),
  );
}

/**
 * @param {Post} post
 * @param {boolean} inFull
 */
function text(post, inFull) {
  const isMarkdown = post.network === "HIVE" || post.network === "STEEM";
  const isLong = post.text.length > LONGEST_IN_FEEDS;
  const isAbridged = !inFull && (isMarkdown || isLong) && post.excerpt !== post.text;
  const content = isAbridged
    ? [post.excerpt, " ", el("a", { href: routeTo("post", post.ref) }, "Read all")]
    : [richText(post.text, post.facets)];
  return el("p", { class: "text", dir: "auto" }, ...content);
}

/** @param {Post} post */
function tagsOutsideText({ tags, facets }) {
  const inText = facets.filter(({ kind }) => kind === "TAG").map(({ value }) => value.toLowerCase().normalize());
  const links = tags
    .filter((tag) => !inText.includes(tag))
    .slice(0, TAGS_SHOWN)
    .map((tag) => el("a", { href: routeTo("tag", tag) }, `#${tag}`));
  return links.length > 0 && el("p", { class: "tags" }, ...links);
}

/**
 * @param {Post} post
 * @param {Placement} placement
 */
function footer(post, { inFull, inThread }) {
  const category = (inFull || !inThread) && post.category;
  const original = inFull && webUrl(post.url);
  return el(
    "div",
    { class: "counts" },
    el("a", { href: routeTo("post", post.ref) }, icon("reply"), ...count(post.descendantCount, "reply")),
    el("span", {}, icon("repost"), ...count(post.repostCount, "repost")),
    el("span", {}, icon("heart"), ...count(post.likeCount, "like")),
    original && externalLink(post.url, "original", original.host),
    category && el("a", { class: "category", href: routeTo("category", category) }, screenReaderText("Category: "), category),
  );
}

/**
 * @param {number} number
 * @param {string} singular
 */
function count(number, singular) {
  return [compact(number), screenReaderText(` ${noun(number, singular)}`)];
}
