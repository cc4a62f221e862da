// What browsers, caches and tools rely on, beyond the audit.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import {
  buildClientSchema,
  buildSchema,
  findBreakingChanges,
  getIntrospectionQuery,
  validateSchema,
} from "graphql";

import { event, numbered, post } from "./harness/events.js";
import { SCHEMA_FILE } from "./harness/schema.js";
import { bearer, startServer, tokenFor } from "./harness/server.js";

/** @import { Server } from "./harness/server.js" */

const LATEST = "{ latest { nodes { text } } }";

/**
 * @param {Server} server
 * @param {string} query
 * @param {Record<string, string>} [headers]
 */
function get({ url }, query, headers) {
  return fetch(`${url}?${new URLSearchParams({ query })}`, { headers });
}

test("an anonymous GET is revalidated until its answer changes", async (t) => {
  const server = await startServer(t, [post("p1")]);
  const { headers } = await get(server, LATEST);
  assert.equal(headers.get("cache-control"), "public, no-cache");
  assert.match(headers.get("vary") ?? "", /authorization.*x-viewer/);

  const held = { "if-none-match": headers.get("etag") ?? "" };
  assert.equal((await get(server, LATEST, held)).status, 304);
  await server.publish([event("delete", { post: "p1" })]);
  assert.deepEqual(await (await get(server, LATEST, held)).json(), {
    data: { latest: { nodes: [] } },
  });
});

test("neither a viewer's answer nor an error may be stored", async (t) => {
  const server = await startServer(t, [post("p1")]);
  const signedIn = bearer(await tokenFor("ann"));
  const responses = {
    "a JWT": await get(server, LATEST, signedIn),
    "a named viewer": await get(server, LATEST, { "x-viewer": "hive:ann" }),
    "an event stream": await get(server, LATEST, { ...signedIn, accept: "text/event-stream" }),
    "an error": await get(server, "{ noSuchField }"),
  };
  for (const [name, { headers }] of Object.entries(responses)) {
    assert.deepEqual([headers.get("cache-control"), headers.get("etag")], ["no-store", null], name);
  }
});

test("a large answer is compressed as the client asks", async (t) => {
  const text = "word ".repeat(1000).trim();
  const server = await startServer(t, [post("p1", { text })]);
  for (const encoding of ["gzip", "br", "identity"]) {
    const response = await get(server, LATEST, { "accept-encoding": encoding });
    assert.equal(response.headers.get("content-encoding") ?? "identity", encoding);
    assert.match(response.headers.get("vary") ?? "", /accept-encoding/);
    assert.deepEqual(await response.json(), { data: { latest: { nodes: [{ text }] } } });
  }
});

test("a non-null field that fails nulls only its nearest nullable parent", async (t) => {
  const server = await startServer(t, [post("p1")]);
  const query = '{ post(ref: "p1") { text } account(ref: "ann") { unreadNotificationCount } }';
  const { data, errors } = /** @type {any} */ (await (await get(server, query)).json());
  assert.deepEqual(errors[0].path, ["account", "unreadNotificationCount"]);
  assert.deepEqual(data, { post: { text: "p1" }, account: null });
});

test("a flood of directives is refused", async (t) => {
  const { url } = await startServer(t);
  const directives = numbered("@d", 200_000).join(" ");
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ query: `{ __typename ${directives} }` }),
  });
  const { errors } = /** @type {any} */ (await response.json());
  assert.deepEqual([errors.length, errors[0].extensions.code], [1, "TOO_COSTLY"]);
});

test("graphql-js introspects a valid schema that matches the published one", async (t) => {
  const server = await startServer(t);
  const everything = getIntrospectionQuery({
    specifiedByUrl: true,
    directiveIsRepeatable: true,
    schemaDescription: true,
    inputValueDeprecation: true,
    oneOf: true,
  });
  const served = buildClientSchema(await server.query(everything));
  const published = buildSchema(readFileSync(SCHEMA_FILE, "utf8"));
  assert.deepEqual(validateSchema(served), []);
  // graphql-js adds its own version of each built-in directive to the published schema.
  const differences = findBreakingChanges(published, served);
  assert.deepEqual(
    differences.filter(({ type }) => !type.startsWith("DIRECTIVE_")),
    [],
  );
});
