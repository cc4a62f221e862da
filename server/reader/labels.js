import { el, screenReaderText } from "./dom.js";

/** @import { Label } from "./types.js" */

const SENSITIVE = new Set(["porn", "sexual", "nudity", "graphic-media", "gore", "nsfw", "!warn"]);

/** @param {Label[]} labels */
export function labelBadges(labels) {
  const badges = labels.map(({ value, labeler }) =>
    el("span", { class: "label", title: `Labelled by ${labeler}` }, screenReaderText("Label: "), value),
  );
  return badges.length > 0 && el("p", { class: "labels" }, ...badges);
}

/** @param {Label[]} labels */
export function isSensitive(labels) {
  return labels.some(({ value }) => SENSITIVE.has(value));
}
