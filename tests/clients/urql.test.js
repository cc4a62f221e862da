import assert from "node:assert/strict";
import { test } from "node:test";

import { cacheExchange, Client, fetchExchange } from "@urql/core";
import { persistedExchange } from "@urql/exchange-persisted";

import { post } from "./harness/events.js";
import { recordRequests } from "./harness/requests.js";
import { startServer } from "./harness/server.js";

const POST_TEXT = "query PostText($ref: String!) { post(ref: $ref) { text } }";

test("urql queries by GET, and reads an error's code", async (t) => {
  const ref = "a&b=c+d é";
  const { url } = await startServer(t, [post(ref)]);
  const { requests, fetch } = recordRequests();
  const client = new Client({ url, fetch, exchanges: [cacheExchange, fetchExchange] });

  const { data } = await client.query(POST_TEXT, { ref });
  assert.deepEqual(data, { post: { __typename: "Post", text: ref } });
  const { error } = await client.query("{ noSuchField }", {});
  assert.equal(error?.graphQLErrors[0].extensions.code, "BAD_USER_INPUT");
  assert.deepEqual(requests, ["GET query", "GET query"]);
});

test("urql sends a persisted query once, and then its hash", async (t) => {
  const { url } = await startServer(t, [post("p1"), post("p2")]);
  const { requests, fetch } = recordRequests();
  const exchanges = [cacheExchange, persistedExchange(), fetchExchange];
  const client = new Client({ url, fetch, exchanges });

  for (const ref of ["p1", "p2"]) {
    const { data, error } = await client.query(POST_TEXT, { ref });
    assert.ifError(error);
    assert.equal(data.post.text, ref);
  }
  assert.deepEqual(requests, ["GET hash", "GET query", "GET hash"]);
});

test("urql subscribes over its fetch exchange", async (t) => {
  const server = await startServer(t);
  const { latest } = await server.query("{ latest { liveCursor } }");
  await server.publish([post("p1")]);
  const client = new Client({
    url: server.url,
    exchanges: [fetchExchange],
    fetchSubscriptions: true,
  });

  const query = "subscription ($after: String) { newPosts(after: $after) { node { text } } }";
  const { promise, resolve } = Promise.withResolvers();
  const subscription = client.subscription(query, { after: latest.liveCursor }).subscribe(resolve);
  const { data } = await promise;
  subscription.unsubscribe();
  assert.deepEqual(data, { newPosts: { node: { text: "p1" } } });
});
