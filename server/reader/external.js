// The only way that a stranger's URL reaches an attribute.

import { el } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string | null} text
 * @returns {URL | null} Null unless it is an absolute `http` or `https` URL.
 */
export function webUrl(text) {
  const url = text && URL.canParse(text) ? new URL(text) : null;
  return url?.protocol === "https:" || url?.protocol === "http:" ? url : null;
}

/**
 * A link, or just its content if the URL is not a web page's.
 * @param {string | null} target
 * @param {string | null} className
 * @param {Child[]} children
 */
export function externalLink(target, className, ...children) {
  const url = webUrl(target);
  if (!url) return el("span", { class: className }, ...children);
  const safety = { target: "_blank", rel: "noopener noreferrer nofollow ugc" };
  return el("a", { class: className, href: url.href, title: url.href, ...safety }, ...children);
}

/**
 * An image that removes itself if it fails to load. The page's policy allows only `https`.
 * @param {string | null} source
 * @param {string} alt
 */
export function externalImage(source, alt) {
  const url = webUrl(source);
  if (url?.protocol !== "https:") return null;
  const image = el("img", { loading: "lazy", src: url.href, alt });
  image.addEventListener("error", () => image.remove());
  return image;
}
