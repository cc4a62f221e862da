const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const DAY_SECONDS = 86_400;

/** @param {number} number */
export function compact(number) {
  return COMPACT.format(number);
}

/**
 * @param {number} count
 * @param {string} singular
 */
export function noun(count, singular) {
  return count === 1 ? singular : `${singular.replace(/y$/, "ie")}s`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 10) return `${Math.max(seconds, 0).toFixed(1)} s`;
  if (seconds < 60) return `${Math.floor(seconds)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < DAY_SECONDS) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / DAY_SECONDS)} d`;
}

/** @param {string} time In RFC 3339. */
export function age(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  if (seconds < 60) return "now";
  if (seconds < 7 * DAY_SECONDS) return duration(seconds);
  return new Date(time).toLocaleDateString("en", { dateStyle: "medium" });
}
