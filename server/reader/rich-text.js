import { el } from "./dom.js";
import { externalLink } from "./external.js";
import { routeTo } from "./routes.js";

/** @import { Facet } from "./types.js" */

/**
 * A post's text with its facets as links. One that overlaps another or splits a character is ignored.
 * @param {string} text
 * @param {Facet[]} facets
 */
export function richText(text, facets) {
  const bytes = new TextEncoder().encode(text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  /** @type {(start: number, end?: number) => string} */
  const slice = (start, end) => decoder.decode(bytes.subarray(start, end));
  /** @param {number} offset */
  const isBoundary = (offset) => offset <= bytes.length && (bytes[offset] & 0xc0) !== 0x80;

  const parts = new DocumentFragment();
  let done = 0;
  for (const facet of [...facets].sort((a, b) => a.byteStart - b.byteStart)) {
    const { byteStart: start, byteEnd: end } = facet;
    if (start >= done && end > start && isBoundary(start) && isBoundary(end)) {
      parts.append(slice(done, start), facetLink(facet, slice(start, end)));
      done = end;
    }
  }
  parts.append(slice(done));
  return parts;
}

/**
 * @param {Facet} facet
 * @param {string} text
 */
function facetLink({ kind, value }, text) {
  if (kind === "LINK") return externalLink(value, null, text);
  return el("a", { href: routeTo(kind === "TAG" ? "tag" : "profile", value) }, text);
}
