import assert from "node:assert/strict";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";

import { startFeedloom } from "./feedloom.js";

const ADMIN_TOKEN = "the-browser-tests-admin-token";

/** Starts `feedloom serve` on an empty database, which `stop` removes. */
export async function startScratchServer() {
  const folder = await mkdtemp(path.join(tmpdir(), "feedloom-browser-"));
  const { readerUrl, stop } = await startFeedloom(
    ["serve", "--database-url", `sqlite://${path.join(folder, "feedloom.db")}`],
    { FEEDLOOM_ADMIN_TOKEN: ADMIN_TOKEN },
  );
  return {
    readerUrl,
    /** @param {object[]} events */
    async publish(...events) {
      const query = "mutation ($events: [EventInput!]!) { publish(events: $events) { accepted } }";
      const response = await fetch(new URL("graphql", readerUrl), {
        method: "POST",
        headers: { "content-type": "application/json", authorization: `Bearer ${ADMIN_TOKEN}` },
        body: JSON.stringify({ query, variables: { events } }),
      });
      assert.deepEqual((await response.json()).errors, undefined);
    },
    async stop() {
      await stop();
      await rm(folder, { recursive: true });
    },
  };
}
