// graphql-ws and graphql-sse have one interface, so each test runs on both.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import * as sse from "graphql-sse";
import * as ws from "graphql-ws";

import { uniqueName } from "../services/harness/scratch.js";
import { eventually } from "../services/harness/wait.js";
import { event, numbered, post } from "./harness/events.js";
import { bearer, startServer, tokenFor } from "./harness/server.js";

/** @import { TestContext } from "node:test" */
/** @import { Server } from "./harness/server.js" */
/** @typedef {{query: string, variables?: Record<string, unknown>}} Operation */
/**
 * @typedef {object} Client
 * @property {(operation: Operation) => AsyncIterableIterator<any>} iterate
 * @property {(operation: Operation, sink: Record<keyof ws.Sink, (it?: any) => void>) => unknown} subscribe
 * @property {() => unknown} dispose
 */
/** @typedef {{token?: string, ready?: () => unknown}} Options Each connection awaits `ready`. */

/** @type {Record<string, (server: Server, options: Options) => Client>} */
const CLIENTS = {
  "graphql-ws": ({ socketUrl }, { token, ready }) =>
    ws.createClient({
      url: async () => (await ready?.(), socketUrl),
      connectionParams: bearer(token),
    }),
  "graphql-sse": ({ url }, { token, ready }) =>
    sse.createClient({ url: async () => (await ready?.(), url), headers: bearer(token) }),
};

const NEW_POSTS =
  "subscription ($after: String) { newPosts(after: $after) { cursor node { text } } }";

/**
 * @param {Client} client
 * @param {string} query
 * @param {Operation["variables"]} [variables]
 */
async function resultsOf(client, query, variables) {
  const results = [];
  for await (const result of client.iterate({ query, variables })) {
    results.push(result);
  }
  return results;
}

/**
 * graphql-ws throws the errors that end an operation, where graphql-sse yields them.
 * @param {Client} client
 * @param {string} query
 * @param {Operation["variables"]} [variables]
 */
async function errorCodesOf(client, query, variables) {
  /** @type {any[]} */
  const errors = await resultsOf(client, query, variables).then(
    (results) => results.flatMap((result) => result.errors),
    (thrown) => (Array.isArray(thrown) ? thrown : Promise.reject(thrown)),
  );
  return errors.map((error) => error.extensions.code);
}

describe("streaming clients", { concurrency: true }, () => {
  for (const [name, createClient] of Object.entries(CLIENTS)) {
    /**
     * @param {TestContext} t
     * @param {Server} server
     * @param {Options} [options]
     */
    const connect = (t, server, options = {}) => {
      const client = createClient(server, options);
      t.after(() => client.dispose());
      return client;
    };

    for (const signal of /** @type {const} */ (["SIGTERM", "SIGKILL"])) {
      test(`${name} resumes after ${signal}, with nothing missed or repeated`, async (t) => {
        const server = await startServer(t, [post("on-the-page")]);
        const { latest } = await server.query("{ latest { liveCursor } }");
        const [before, during, after] = ["before", "during", "after"].map((it) => numbered(it, 5));
        await server.publish(before.map((id) => post(id)));

        // The default retries are timed, and must not race a slow restart.
        let restarted = Promise.resolve();
        const client = connect(t, server, { ready: () => restarted });
        const variables = { after: latest.liveCursor };
        const stream = client.iterate({ query: NEW_POSTS, variables });
        /** @param {string[]} texts */
        const expectNext = async (texts) => {
          for (const text of texts) {
            const { newPosts } = (await stream.next()).value.data;
            assert.equal(newPosts.node.text, text);
            variables.after = newPosts.cursor;
          }
        };
        await expectNext(before);

        restarted = server
          .stop(signal)
          .then(() => server.import(during.map((id) => post(id))))
          .then(server.startAgain);
        await restarted;
        await expectNext(during);
        await server.publish(after.map((id) => post(id)));
        await expectNext(after);
        await stream.return?.();
      });
    }

    test(`${name} signs in with a JWT`, async (t) => {
      const server = await startServer(t, [post("p1")]);
      const token = await tokenFor("ann");
      const { viewer } = await server.query(
        "{ viewer { notifications { liveCursor } } }",
        {},
        token,
      );
      const variables = { after: viewer.notifications.liveCursor };
      const query = `subscription ($after: String) {
        notifications(account: "ann", after: $after) { notification { kind actor { handle } } }
      }`;
      await server.publish([event("like", { account: "bob", post: "p1" })]);

      const stream = connect(t, server, { token }).iterate({ query, variables });
      const { notification } = (await stream.next()).value.data.notifications;
      assert.deepEqual(notification, { kind: "LIKE", actor: { handle: "bob" } });
      await stream.return?.();

      const others = {
        nobody: undefined,
        "another account": await tokenFor("bob"),
        "a wrong signature": await tokenFor("ann", { secret: "another secret" }),
      };
      for (const [who, token] of Object.entries(others)) {
        const codes = await errorCodesOf(connect(t, server, { token }), query, variables);
        assert.deepEqual(codes, ["UNAUTHENTICATED"], who);
      }
    });

    test(`${name} is told when its token expires`, async (t) => {
      const server = await startServer(t, [post("p1")]);
      // The server's leeway makes this last for 5 s.
      const token = await tokenFor("ann", { exp: Math.ceil(Date.now() / 1000) });
      /** @type {any[]} */
      const heard = [];
      connect(t, server, { token }).subscribe(
        { query: "subscription { notifications { kind } }" },
        {
          next: ({ data, errors }) =>
            heard.push(errors?.[0].extensions.code ?? data.notifications.kind),
          error: (errors) => heard.push(errors[0].extensions.code),
          complete() {},
        },
      );
      await eventually(async () => {
        await server.publish([event("like", { account: uniqueName("fan"), post: "p1" })]);
        assert.deepEqual([...new Set(heard)], ["ADDED", "UNAUTHENTICATED"]);
      });
    });

    test(`${name} gets one result for a query, and a code for each error`, async (t) => {
      const client = connect(t, await startServer(t, [post("p1")]));
      assert.deepEqual(await resultsOf(client, "{ latest { nodes { text } } }"), [
        { data: { latest: { nodes: [{ text: "p1" }] } } },
      ]);
      const failures = {
        "{ latest {": "BAD_USER_INPUT",
        "{ noSuchField }": "BAD_USER_INPUT",
        "{ latest(first: 101) { liveCursor } }": "BAD_USER_INPUT",
        'subscription { newPosts(after: "nonsense") { cursor } }': "BAD_USER_INPUT",
        'mutation { publish(events: [{ delete: { post: "p1" } }]) { accepted } }':
          "UNAUTHENTICATED",
      };
      for (const [query, code] of Object.entries(failures)) {
        assert.deepEqual(await errorCodesOf(client, query), [code], query);
      }
    });

    test(`${name} gets the data beside a field's error`, async (t) => {
      const namesakes = [post("p1", { author: "Ann" }), post("p2", { author: "ANN" })];
      const client = connect(t, await startServer(t, namesakes));
      const query = '{ post(ref: "p1") { text } account(ref: "ann") { ref } }';
      const [{ data, errors }] = await resultsOf(client, query);
      assert.deepEqual(data, { post: { text: "p1" }, account: null });
      assert.deepEqual(errors[0].path, ["account"]);
    });
  }
});
