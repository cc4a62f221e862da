// PostGraphile's settings, each chosen for speed.

import { makePgService } from "postgraphile/adaptors/pg";
import { PostGraphileAmberPreset } from "postgraphile/presets/amber";

import { FeedsPlugin } from "./feeds.js";

/** Left alone, PostgreSQL plans most of the prepared statements again for each request. */
const PLANNER_OPTIONS = "-c plan_cache_mode=force_generic_plan -c random_page_cost=1.1";

/**
 * Shows the column `id` under its own name, which is cheaper than Relay's encoded id.
 * @type {GraphileConfig.Plugin}
 */
const PlainIdPlugin = {
  name: "PlainIdPlugin",
  inflection: { replace: { _attributeName: (_previous, _preset, { attributeName }) => attributeName } },
};

/**
 * @param {string} connectionString
 * @returns {GraphileConfig.Preset}
 */
export function preset(connectionString) {
  // Idle connections stay open, and keep their plans while the other systems have their turn.
  const poolConfig = { options: PLANNER_OPTIONS, idleTimeoutMillis: 0 };
  return {
    extends: [PostGraphileAmberPreset],
    plugins: [FeedsPlugin, PlainIdPlugin],
    // The default order would add the id to each cursor, and its `or` is no index range.
    disablePlugins: ["NodePlugin", "PgConnectionArgOrderByDefaultValuePlugin"],
    pgServices: [makePgService({ connectionString, poolConfig, pubsub: false })],
    grafserv: { graphiql: false, outputDataAsString: true },
  };
}
