// What keeps a long-lived connection open, and what bounds it. The server's timers set the pace,
// so these run side by side.

import assert from "node:assert/strict";
import { on, once } from "node:events";
import { describe, test } from "node:test";

import { WebSocket } from "ws";

import { numbered, post } from "./harness/events.js";
import { startServer } from "./harness/server.js";

/** @import { TestContext } from "node:test" */
/** @import { Server } from "./harness/server.js" */

/**
 * A bare socket, since graphql-ws hides pings and always reads.
 * @param {TestContext} t
 * @param {Server} server
 */
async function openSocket(t, server) {
  const socket = new WebSocket(server.socketUrl, "graphql-transport-ws");
  t.after(() => socket.terminate());
  const messages = on(socket, "message", { close: ["close"] });
  /** @param {object} message */
  const send = (message) => socket.send(JSON.stringify(message));
  const receive = async () => {
    const { done, value } = await messages.next();
    assert.ok(!done, "the socket closed");
    return JSON.parse(value[0]);
  };
  await once(socket, "open");
  send({ type: "connection_init" });
  assert.equal((await receive()).type, "connection_ack");

  const { latest } = await server.query("{ latest { liveCursor } }");
  /** @param {string} id */
  const subscribe = (id, fields = "text") => {
    const query = `subscription { newPosts(after: "${latest.liveCursor}") { node { ${fields} } } }`;
    send({ type: "subscribe", id, payload: { query } });
  };
  return { socket, send, receive, subscribe };
}

describe("long-lived connections", { concurrency: true }, () => {
  test("a quiet socket is pinged, and stays subscribed", async (t) => {
    const server = await startServer(t);
    const { socket, receive, subscribe } = await openSocket(t, server);
    subscribe("1");
    await once(socket, "ping");
    await server.publish([post("p1")]);
    assert.equal((await receive()).payload.data.newPosts.node.text, "p1");
  });

  test("a quiet event stream gets comments, and is never compressed", async (t) => {
    const { url } = await startServer(t);
    const query = new URLSearchParams({ query: "subscription { newPosts { cursor } }" });
    const response = await fetch(`${url}?${query}`, { headers: { accept: "text/event-stream" } });
    assert.equal(response.headers.get("content-encoding"), null);
    assert.ok(response.body);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    assert.match((await reader.read()).value ?? "", /^:/, "on opening");
    assert.match((await reader.read()).value ?? "", /^:/, "to keep it alive");
    await reader.cancel();
  });

  test("a socket that stops reading delays nobody, and is closed", async (t) => {
    const server = await startServer(t);
    const [stalled, healthy] = [await openSocket(t, server), await openSocket(t, server)];
    stalled.socket.pause();
    // 20 MB in all, which is more than the kernel will buffer.
    stalled.subscribe(
      "1",
      numbered("copy", 50)
        .map((alias) => `${alias}: text`)
        .join(" "),
    );
    healthy.subscribe("1", "ref");
    const ids = numbered("p", 40);
    await server.publish(ids.map((id) => post(id, { text: "x".repeat(10_000) })));
    for (const id of ids) {
      assert.equal((await healthy.receive()).payload.data.newPosts.node.ref, `app:${id}`);
    }

    // Only a write can tell a socket that does not read that it has been closed.
    const writes = setInterval(() => stalled.socket.pong(), 100);
    t.after(() => clearInterval(writes));
    await once(stalled.socket, "close");
    assert.equal(healthy.socket.readyState, WebSocket.OPEN);
  });

  test("a socket carries 100 operations, and another once one ends", async (t) => {
    const server = await startServer(t);
    const { send, receive, subscribe } = await openSocket(t, server);
    numbered("", 101).forEach((id) => subscribe(id));
    const { type, id, payload } = await receive();
    assert.deepEqual([type, id, payload[0].extensions.code], ["error", "101", "TOO_COSTLY"]);

    send({ type: "complete", id: "1" });
    send({ type: "subscribe", id: "102", payload: { query: "{ __typename }" } });
    assert.deepEqual((await receive()).payload, { data: { __typename: "Query" } });
  });

  // After any other code, graphql-ws backs off for seconds before its next operation.
  test("a client's normal closure is answered in kind", async (t) => {
    const { socket } = await openSocket(t, await startServer(t));
    socket.close(1000);
    const [code] = await once(socket, "close");
    assert.equal(code, 1000);
  });

  test("a server that is stopped closes sockets with the code for a restart", async (t) => {
    const server = await startServer(t);
    const { socket } = await openSocket(t, server);
    const [[code]] = await Promise.all([once(socket, "close"), server.stop("SIGTERM")]);
    assert.equal(code, 1012);
  });
});
