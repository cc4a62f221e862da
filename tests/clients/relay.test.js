import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { parse, print } from "graphql";
import relay from "relay-runtime";

import { scratchFolder } from "../services/harness/scratch.js";
import { PATIENCE_MS } from "../services/harness/wait.js";
import { numbered, post } from "./harness/events.js";
import { SCHEMA_FILE } from "./harness/schema.js";
import { startServer } from "./harness/server.js";

const COMPILER = path.join(import.meta.dirname, "node_modules/.bin/relay-compiler");

/** Compiles `relay/Timeline.graphql` as a component would hold it, and returns a loader of the output. */
async function compileTimeline() {
  const cwd = scratchFolder();
  const source = readFileSync(path.join(import.meta.dirname, "relay/Timeline.graphql"), "utf8");
  const tags = parse(source).definitions.map((definition) => `graphql\`${print(definition)}\`;\n`);
  // Its ES modules import each other without an extension, which only a bundler resolves.
  const config = {
    src: "src",
    schema: "schema.graphql",
    language: "javascript",
    eagerEsModules: false,
  };
  mkdirSync(path.join(cwd, "src"));
  writeFileSync(path.join(cwd, "src/Timeline.js"), tags.join(""));
  writeFileSync(path.join(cwd, "schema.graphql"), readFileSync(SCHEMA_FILE));
  writeFileSync(path.join(cwd, "package.json"), JSON.stringify({ relay: config }));
  await promisify(execFile)(COMPILER, ["--noWatchman"], { cwd, timeout: PATIENCE_MS });

  const require = createRequire(path.join(cwd, "src/"));
  return (/** @type {string} */ name) => require(`./__generated__/${name}.graphql`);
}

test("Relay compiles a paginated fragment, and pages through it by `node`", async (t) => {
  const ids = numbered("p", 5);
  const server = await startServer(
    t,
    ids.map((id) => post(id)),
  );
  const load = await compileTimeline();
  /** @type {number[]} */
  const pageSizes = [];
  const environment = new relay.Environment({
    store: new relay.Store(new relay.RecordSource()),
    network: relay.Network.create(async ({ text }, variables) => {
      const data = await server.query(text ?? "", variables);
      pageSizes.push((data.account ?? data.node).posts.edges.length);
      return { data };
    }),
  });
  /**
   * @param {string} name
   * @param {object} variables
   * @returns {Promise<any>}
   */
  const run = (name, variables) => relay.fetchQuery(environment, load(name), variables).toPromise();

  const { account } = await run("TimelineQuery", { account: "ann" });
  const selector = /** @type {any} */ (relay.getSelector(load("Timeline_account"), account));
  const shown = () => /** @type {any} */ (environment.lookup(selector).data).posts;
  while (shown().pageInfo.hasNextPage) {
    await run("TimelinePageQuery", { id: account.id, cursor: shown().pageInfo.endCursor });
  }
  assert.deepEqual(
    shown().edges.map((/** @type {any} */ edge) => edge.node.text),
    ids.toReversed(),
  );
  assert.deepEqual(pageSizes, [2, 2, 1], "Relay hides an edge that is sent twice");
});
