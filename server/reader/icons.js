import { svg } from "./dom.js";

const OUTLINES = {
  flame: "M12 3c1 4 6.5 6 6.5 11.5a6.5 6.5 0 0 1-13 0c0-2 1-3.5 2.5-5 0 2 1 3 2 3 1-3 0-6 2-9.5z",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
  people: "M9 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM2 20c1-6 13-6 14 0M16 4.5c4 1 4 6 0 7M19 16c2 1 3 2 3 4",
  at: "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM16 8v5c0 4 5 4 5-1a9 9 0 1 0-4 7.5",
  grid: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  reply: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z",
  repost: "M4 11V9a3 3 0 0 1 3-3h13M17 3l3 3-3 3M20 13v2a3 3 0 0 1-3 3H4M7 15l-3 3 3 3",
  heart: "M12 20l-7.5-7.5a4.8 4.8 0 0 1 7.5-6 4.8 4.8 0 0 1 7.5 6z",
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  up: "M12 19V5M6 11l6-6 6 6",
  play: "M7 4l13 8-13 8z",
  picture: "M3 5h18v14H3zM3 16l5-5 5 5 3-3 5 5",
};

/** @typedef {keyof typeof OUTLINES} IconName */

/** @param {IconName} name */
export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: OUTLINES[name] }));
}
