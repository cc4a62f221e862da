// Each source's lag, and a chart of its rate.

import { request } from "./api.js";
import { el, fill, svg } from "./dom.js";
import { compact, duration } from "./format.js";
import { SOURCES } from "./queries.js";

/** @import { Source } from "./types.js" */

const REFRESH_MS = 2000;
const CHART_HEIGHT = 20;
const SECONDS_AVERAGED = 5;

/** @param {HTMLElement} panel */
export async function watchSources(panel) {
  if (!document.hidden) {
    const rows = await request({ query: SOURCES, variables: {} }).then(
      ({ sources }) =>
        sources.length > 0 ? sources.map(sourceRow) : [el("p", {}, "No network is followed live.")],
      () => [el("p", {}, "The server is not answering.")],
    );
    fill(panel, el("h2", {}, "Sources"), ...rows).hidden = false;
  }
  setTimeout(() => watchSources(panel), REFRESH_MS);
}

/** @param {Source} source */
function sourceRow({ name, standby, connected, lagSeconds, recentRates, lastError }) {
  const lag = lagSeconds === null ? "no events yet" : `${duration(lagSeconds)} lag`;
  // The latest second is still being counted.
  const rates = recentRates.slice(0, -1);
  const perSecond = rates.slice(-SECONDS_AVERAGED).reduce((sum, rate) => sum + rate, 0) / SECONDS_AVERAGED;
  return el(
    "div",
    { class: "source" },
    el("strong", { class: connected ? "connection up" : "connection", title: name }, name),
    el("span", { class: "lag" }, connected || standby ? lag : `disconnected, ${lag}`),
    rateChart(rates),
    el("span", { class: "rate" }, `${compact(perSecond)} events/s`),
    !connected && lastError && el("span", { class: "fault" }, lastError),
  );
}

/** @param {number[]} rates */
function rateChart(rates) {
  const peak = Math.max(0, ...rates);
  // A quiet second keeps a sliver, which draws the axis.
  const bars = rates.map((rate, second) => {
    const height = Math.max((rate / (peak || 1)) * CHART_HEIGHT, 0.6);
    return `M${second} ${CHART_HEIGHT}v${-height}h0.65v${height}z`;
  });
  return svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${rates.length} ${CHART_HEIGHT}`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": `Events per second over the last minute, peaking at ${peak}`,
    },
    svg("path", { d: bars.join("") }),
  );
}
