// Runs the examples of docs/front-ends.md.

import assert from "node:assert/strict";
import { test } from "node:test";

import { gql } from "@apollo/client";

import { eventually } from "../services/harness/wait.js";
import { event, numbered, post } from "./harness/events.js";
import { example, examples, importExample } from "./harness/guide.js";
import { JWT_SECRET, startServer, tokenFor } from "./harness/server.js";

/** @import { TestContext } from "node:test" */
/** @import { Server } from "./harness/server.js" */

/**
 * @param {{edges: {node: any}[]}} connection
 * @param {string} field
 */
const column = ({ edges }, field) => edges.map(({ node }) => node[field]);

/**
 * The guide's WebSocket client.
 * @param {TestContext} t
 * @param {Server} server
 * @param {() => Promise<string>} getToken
 */
async function openClient(t, server, getToken) {
  const { connect } = await importExample("connect");
  const client = connect(server.socketUrl, getToken);
  t.after(() => client.dispose());
  return client;
}

/** @type {Record<string, (t: TestContext) => Promise<void>>} */
const CHECKS = {
  async Feed(t) {
    const ids = numbered("p", 25);
    const server = await startServer(
      t,
      ids.map((id) => post(id)),
    );
    const { latest: first } = await server.query(example("Feed"));
    const { latest: second } = await server.query(example("Feed"), {
      after: first.pageInfo.endCursor,
    });
    assert.deepEqual(
      [first, second].flatMap((page) => column(page, "excerpt")),
      ids.toReversed(),
    );
    assert.deepEqual([first.pageInfo.hasNextPage, second.pageInfo.hasNextPage], [true, false]);
  },

  async Thread(t) {
    const server = await startServer(t, [
      post("root"),
      post("focus", { parent: "root" }),
      post("gone", { parent: "focus" }),
      post("sibling", { parent: "focus" }),
      post("leaf", { parent: "gone" }),
      event("delete", { post: "gone" }),
    ]);
    const { post: focus } = await server.query(example("Thread"), { post: "focus" });
    /** @param {{text?: string, reason?: string}} post */
    const shown = ({ text, reason }) => text ?? reason;
    assert.deepEqual([...focus.ancestors, focus].map(shown), ["root", "focus"]);
    assert.deepEqual(column(focus.descendants, "post").map(shown), ["DELETED", "leaf", "sibling"]);
    assert.deepEqual(column(focus.descendants, "depth"), [1, 2, 1]);
  },

  async Profile(t) {
    const server = await startServer(t, [
      event("profile", { account: "ann", displayName: "Ann Lee" }),
      event("follow", { account: "bob", target: "ann" }),
      post("own"),
      post("shared", { author: "bob" }),
      event("repost", { account: "ann", post: "shared" }),
      event("like", { account: "ann", post: "shared" }),
    ]);
    const { account } = await server.query(example("Profile"), { account: "ann" });
    assert.deepEqual(
      [account.displayName, account.postCount, account.followerCount],
      ["Ann Lee", 1, 1],
    );
    assert.deepEqual(column(account.posts, "excerpt"), ["shared", "own"]);
    assert.equal(account.posts.edges[0].repostedBy.handle, "ann");
    const likes = await server.query(example("Profile"), { account: "ann", tab: "LIKES" });
    assert.deepEqual(column(likes.account.posts, "excerpt"), ["shared"]);
  },

  async Search(t) {
    const server = await startServer(t, [
      event("profile", { account: "bob", displayName: "Café Bob" }),
      post("p1", { text: "The café is open" }),
      post("p2", { text: "The bar is shut" }),
    ]);
    const { search, searchAccounts } = await server.query(example("Search"), { typed: "CAFE" });
    assert.deepEqual(column(search, "excerpt"), ["The café is open"]);
    assert.equal(searchAccounts.nodes[0].handle, "bob");
    const unescaped = await server.query(example("Search"), { typed: '(bar* "' });
    assert.deepEqual(column(unescaped.search, "excerpt"), ["The bar is shut"]);
    const cleared = await server.query(example("Search"), { typed: "" });
    assert.deepEqual(cleared.search.edges, []);
  },

  async issueToken(t) {
    const server = await startServer(t, [post("p1")]);
    const { issueToken } = await importExample("issueToken");
    const token = await issueToken("ann", JWT_SECRET);
    assert.deepEqual(await server.query("{ viewer { ref } }", {}, token), {
      viewer: { ref: "app:ann" },
    });
  },

  async Home(t) {
    const server = await startServer(t, [
      event("follow", { account: "bob", target: "ann" }),
      post("followed"),
      post("other", { author: "cat" }),
      event("like", { account: "bob", post: "followed" }),
    ]);
    const { viewer, following } = await server.query(
      example("Home"),
      { me: "bob" },
      await tokenFor("bob"),
    );
    assert.equal(viewer.handle, "bob");
    assert.deepEqual(column(following, "excerpt"), ["followed"]);
    assert.deepEqual(column(following, "viewer"), [{ liked: true, reposted: false }]);
  },

  async Inbox(t) {
    const server = await startServer(t, [
      post("p1"),
      event("like", { account: "bob", post: "p1" }),
      event("follow", { account: "bob", target: "ann" }),
    ]);
    const token = await tokenFor("ann");
    /** @param {string} [lastSeen] */
    const inbox = async (lastSeen) =>
      (await server.query(example("Inbox"), { lastSeen }, token)).viewer;
    const { unreadNotificationCount, notifications } = await inbox();
    assert.equal(unreadNotificationCount, 2);
    assert.deepEqual(column(notifications, "kind"), ["FOLLOW", "LIKE"]);

    const lastSeen = notifications.edges[0].cursor;
    assert.equal((await inbox(lastSeen)).unreadNotificationCount, 0);
    await server.publish([post("p2", { author: "bob", parent: "p1" })]);
    assert.equal((await inbox(lastSeen)).unreadNotificationCount, 1);
  },

  async InboxEvents(t) {
    const server = await startServer(t, [
      post("p1"),
      event("like", { account: "cat", post: "p1" }),
    ]);
    const { viewer } = await server.query(example("Inbox"), {}, await tokenFor("ann"));
    await server.publish([event("like", { account: "bob", post: "p1" })]);
    const client = await openClient(t, server, () => tokenFor("ann"));
    const variables = { after: viewer.notifications.liveCursor };
    const stream = client.iterate({ query: example("InboxEvents"), variables });
    const next = async () => (await stream.next()).value.data.notifications;

    const { kind, notification } = await next();
    assert.deepEqual(
      [kind, notification.kind, notification.actor.handle],
      ["ADDED", "LIKE", "bob"],
    );
    await server.publish([event("unlike", { account: "bob", post: "p1" })]);
    assert.equal((await next()).kind, "REMOVED");
    await stream.return();
  },

  async connect(t) {
    const server = await startServer(t, [post("on-the-page")]);
    const { latest } = await server.query(example("Feed"));
    await server.publish([post("before")]);
    const getToken = t.mock.fn(() => tokenFor("ann"));
    const client = await openClient(t, server, getToken);
    const { watchLatest } = await importExample("connect");
    /** @type {string[]} */
    const heard = [];
    const hear = (/** @type {any} */ { edge }) => heard.push(edge.node.excerpt);
    const unsubscribe = watchLatest(client, latest.liveCursor, hear, assert.ifError);
    await eventually(() => assert.deepEqual(heard, ["before"]));

    await server.stop("SIGTERM");
    const failedRetry = t.mock.fn();
    client.on("error", failedRetry);
    await server.import([post("during")]);
    await eventually(() => assert.ok(failedRetry.mock.callCount() > 0));
    await server.startAgain();
    await eventually(() => assert.deepEqual(heard, ["before", "during"]));
    assert.equal(getToken.mock.callCount(), 2);
    unsubscribe();
  },

  // apollo.test.js runs the client itself on these settings.
  async createCache(t) {
    const server = await startServer(t, [post("p1"), post("p2")]);
    const cache = (await importExample("createCache")).createCache();
    const text = `query ($after: String) {
      latest(first: 1, after: $after) { edges { cursor node { excerpt } } }
    }`;
    const query = gql(text);
    const first = await server.query(text);
    const variables = { after: first.latest.edges[0].cursor };
    cache.writeQuery({ query, data: first });
    cache.writeQuery({ query, variables, data: await server.query(text, variables) });
    assert.deepEqual(column(cache.readQuery({ query }).latest, "excerpt"), ["p2", "p1"]);
  },
};

test("every example of the guide has a check", () => {
  assert.deepEqual(
    examples.map(({ name }) => name),
    Object.keys(CHECKS),
  );
});

for (const [name, check] of Object.entries(CHECKS)) {
  test(`the guide's example ${name}`, check);
}
