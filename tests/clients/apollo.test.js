// Apollo Client, with the cache settings of the front-end guide.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { ApolloClient, CombinedGraphQLErrors, gql, HttpLink } from "@apollo/client";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";
import { buildSchema, getNamedType, isAbstractType, isObjectType } from "graphql";

import { eventually } from "../services/harness/wait.js";
import { event, numbered, post } from "./harness/events.js";
import { example, importExample } from "./harness/guide.js";
import { recordRequests } from "./harness/requests.js";
import { SCHEMA_FILE } from "./harness/schema.js";
import { bearer, startServer, tokenFor } from "./harness/server.js";

/** @import { Server } from "./harness/server.js" */

const { createCache } = await importExample("createCache");

/**
 * @param {Server} server
 * @param {string} [token]
 */
function connect({ url }, token) {
  const link = new HttpLink({ uri: url, headers: bearer(token) });
  return new ApolloClient({ link, cache: createCache() });
}

/**
 * Fetches, and returns what the cache then holds.
 * @param {ApolloClient} client
 * @param {string} text
 * @param {Record<string, unknown>} [variables]
 * @returns {Promise<any>}
 */
async function throughCache(client, text, variables) {
  const options = { query: gql(text), variables };
  await client.query(options);
  return client.readQuery(options);
}

/** @param {{edges: {node: {excerpt: string}}[]}} connection */
const excerpts = ({ edges }) => edges.map(({ node }) => node.excerpt);

test("fetchMore appends each page, while new posts arrive", async (t) => {
  const ids = numbered("p", 45);
  const server = await startServer(
    t,
    ids.map((id) => post(id)),
  );
  const feed = connect(server).watchQuery({ query: gql(example("Feed")) });
  /** @type {any} */
  let shown;
  const watching = feed.subscribe(({ data }) => (shown = data));
  t.after(() => watching.unsubscribe());

  for (const length of [20, 40]) {
    await eventually(() => assert.equal(shown.latest.edges.length, length));
    await server.publish([post(`newer-than-${length}`)]);
    await feed.fetchMore({ variables: { after: shown.latest.pageInfo.endCursor } });
  }
  await eventually(() => assert.deepEqual(excerpts(shown.latest), ids.toReversed()));
  assert.equal(shown.latest.pageInfo.hasNextPage, false);
});

test("lists with different arguments stay apart", async (t) => {
  const client = connect(await startServer(t, [post("top"), post("reply", { parent: "top" })]));
  for (const [tab, expected] of [
    ["POSTS", "top"],
    ["REPLIES", "reply"],
    ["POSTS", "top"],
  ]) {
    const { account } = await throughCache(client, example("Profile"), { account: "ann", tab });
    assert.deepEqual(excerpts(account.posts), [expected]);
  }
});

test("fragments on PostResult match both members", async (t) => {
  const server = await startServer(t, [
    post("root"),
    post("gone", { parent: "root" }),
    post("leaf", { parent: "gone" }),
    event("delete", { post: "gone" }),
  ]);
  const { post: leaf } = await throughCache(connect(server), example("Thread"), { post: "leaf" });
  assert.equal(leaf.ancestors[0].text, "root");
  assert.deepEqual(leaf.ancestors[1], { __typename: "UnavailablePost", reason: "DELETED" });
});

test("two queries of one post's viewer state add up", async (t) => {
  const server = await startServer(t, [post("p1"), event("like", { account: "bob", post: "p1" })]);
  const client = connect(server, await tokenFor("bob"));
  const liked = '{ post(ref: "p1") { id viewer { liked } } }';
  await throughCache(client, liked);
  await throughCache(client, '{ post(ref: "p1") { id viewer { reposted } } }');
  assert.deepEqual(client.readQuery({ query: gql(liked) }), await throughCache(client, liked));
});

test("the cache settings cover every list, union and interface of the schema", () => {
  const schema = buildSchema(readFileSync(SCHEMA_FILE, "utf8"));
  const types = Object.values(schema.getTypeMap());
  const { possibleTypes, typePolicies } = createCache().config;

  const members = types
    .filter(isAbstractType)
    .map((type) => [type.name, schema.getPossibleTypes(type).map(String).sort()]);
  assert.deepEqual(possibleTypes, Object.fromEntries(members));

  for (const type of types.filter(isObjectType)) {
    const lists = Object.values(type.getFields())
      .filter((field) => getNamedType(field.type).name.endsWith("Connection"))
      .map((field) => field.name);
    assert.deepEqual(Object.keys(typePolicies[type.name]?.fields ?? {}).sort(), lists.sort());
  }
});

test("a request error keeps its code", async (t) => {
  const client = connect(await startServer(t));
  await assert.rejects(client.query({ query: gql("{ noSuchField }") }), (error) => {
    assert.ok(CombinedGraphQLErrors.is(error));
    assert.equal(error.errors[0].extensions?.code, "BAD_USER_INPUT");
    return true;
  });
});

for (const method of ["POST", "GET"]) {
  test(`a persisted query is sent once, and then by its hash in a ${method}`, async (t) => {
    const server = await startServer(t, [post("p1")]);
    const { requests, fetch } = recordRequests();
    const link = new PersistedQueryLink({
      sha256: (query) => createHash("sha256").update(query).digest("hex"),
      useGETForHashedQueries: method === "GET",
    }).concat(new HttpLink({ uri: server.url, fetch }));
    const fetchFeed = async () => {
      const client = new ApolloClient({ link, cache: createCache() });
      return excerpts((await throughCache(client, example("Feed"))).latest);
    };

    assert.deepEqual(await fetchFeed(), ["p1"]);
    await server.publish([post("p2")]);
    assert.deepEqual(await fetchFeed(), ["p2", "p1"]);
    assert.deepEqual(requests, [`${method} hash`, "POST query", `${method} hash`]);
  });
}
