import assert from "node:assert/strict";
import { test } from "node:test";

import { auditServer } from "graphql-http";

import { startServer } from "./harness/server.js";

test("all 61 audits of graphql-http pass", async (t) => {
  const { url } = await startServer(t);
  const results = await auditServer({ url });
  const failures = results.flatMap((it) => (it.status === "ok" ? [] : `${it.name}: ${it.reason}`));
  assert.deepEqual(failures, []);
  assert.equal(results.length, 61);
});
