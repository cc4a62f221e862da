// What a post carries besides its text.

import { avatar, names } from "./account.js";
import { el } from "./dom.js";
import { externalImage, externalLink, webUrl } from "./external.js";
import { icon } from "./icons.js";
import { isSensitive, labelBadges } from "./labels.js";
import { stub } from "./notices.js";
import { routeTo } from "./routes.js";

/** @import { LinkCard, Media, Post, QuotedPost, Stub } from "./types.js" */

const MEDIA_IN_FEEDS = 4;

/**
 * @param {Post} post
 * @param {boolean} inFull
 */
export function attachments({ media, linkCard, quoted, labels }, inFull) {
  const tiles = (inFull ? media : media.slice(0, MEDIA_IN_FEEDS)).map(mediaTile);
  const pictured = [
    tiles.length > 0 && el("div", { class: "media" }, ...tiles),
    linkCard && linkPreview(linkCard),
  ];
  const covered =
    isSensitive(labels) &&
    pictured.some(Boolean) &&
    el("details", {}, el("summary", {}, "Sensitive media"), ...pictured);
  return [...(covered ? [covered] : pictured), quoted && quote(quoted)];
}

/**
 * Videos are links, since the page's policy loads none. The caption shows if there is no picture.
 * @param {Media} media
 */
function mediaTile({ kind, url, thumbnailUrl, alt }) {
  const isVideo = kind === "VIDEO";
  const caption = [isVideo ? "Video" : "Image", alt?.trim()].filter(Boolean).join(": ");
  return externalLink(
    url,
    isVideo ? "tile video" : "tile",
    externalImage(thumbnailUrl ?? (isVideo ? null : url), ""),
    icon(isVideo ? "play" : "picture"),
    el("span", { class: "caption" }, caption),
  );
}

/** @param {LinkCard} card */
function linkPreview({ url, title, description, imageUrl }) {
  const words = el(
    "span",
    {},
    el("small", {}, webUrl(url)?.host),
    title && el("strong", { dir: "auto" }, title),
    description && el("span", { class: "description", dir: "auto" }, description),
  );
  return externalLink(url, "link-card", externalImage(imageUrl, ""), words);
}

/** @param {QuotedPost | Stub} quoted */
function quote(quoted) {
  if (quoted.__typename !== "Post") return stub(quoted.reason);
  return el(
    "a",
    { class: "quote", href: routeTo("post", quoted.ref) },
    el("span", { class: "byline" }, avatar(quoted.author), names(quoted.author)),
    labelBadges(quoted.labels),
    quoted.title && el("strong", { dir: "auto" }, quoted.title),
    el("span", { dir: "auto" }, quoted.excerpt),
  );
}
