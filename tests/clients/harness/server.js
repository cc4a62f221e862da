// The binary under test, on a new SQLite store.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";

import { SignJWT } from "jose";

import { startDaemon } from "../../services/harness/daemon.js";
import { LOOPBACK } from "../../services/harness/loopback.js";
import { scratchFolder } from "../../services/harness/scratch.js";
import { eventually, PATIENCE_MS } from "../../services/harness/wait.js";

/** @import { TestContext } from "node:test" */
/** @typedef {Awaited<ReturnType<typeof startServer>>} Server */

const BINARY =
  process.env.FEEDLOOM_BIN ?? path.resolve(import.meta.dirname, "../../../target/debug/feedloom");
const ADMIN_TOKEN = "admin-token-for-tests";
export const JWT_SECRET = "a-secret-of-at-least-32-bytes-for-tests";

/**
 * @param {TestContext} test
 * @param {object[]} [events] What the store holds at the start.
 */
export async function startServer(test, events = []) {
  const folder = scratchFolder();
  // Nothing is inherited, so that a developer's own settings cannot name a real host.
  const env = {
    FEEDLOOM_DATABASE_URL: `sqlite://${path.join(folder, "feedloom.db")}`,
    FEEDLOOM_ADMIN_TOKEN: ADMIN_TOKEN,
    FEEDLOOM_JWT_SECRET: JWT_SECRET,
  };
  let running = await serve(test, `${LOOPBACK}:0`, env);
  const { address } = running;

  const server = {
    url: `http://${address}/graphql`,
    socketUrl: `ws://${address}/graphql`,

    /**
     * Fails on any error.
     * @param {string} query
     * @param {object} [variables]
     * @param {string} [token]
     * @returns {Promise<any>}
     */
    async query(query, variables, token) {
      const response = await fetch(server.url, {
        method: "POST",
        headers: { "content-type": "application/json", ...bearer(token) },
        body: JSON.stringify({ query, variables }),
        signal: AbortSignal.timeout(PATIENCE_MS),
      });
      const { data, errors } = /** @type {any} */ (await response.json());
      assert.deepEqual(errors, undefined);
      return data;
    },

    /** @param {object[]} events */
    async publish(events) {
      const mutation =
        "mutation ($events: [EventInput!]!) { publish(events: $events) { accepted } }";
      await server.query(mutation, { events }, ADMIN_TOKEN);
    },

    /**
     * Unlike `publish`, this works while the server is down.
     * @param {object[]} events
     */
    async import(events) {
      const file = path.join(scratchFolder(), "events.jsonl");
      writeFileSync(file, events.map((event) => JSON.stringify(event) + "\n").join(""));
      await promisify(execFile)(BINARY, ["import", file], { env, timeout: PATIENCE_MS });
    },

    /** @param {NodeJS.Signals} signal */
    stop: (signal) => running.stop(signal),

    async startAgain() {
      running = await serve(test, address, env);
    },
  };
  if (events.length > 0) {
    await server.publish(events);
  }
  return server;
}

/**
 * @param {TestContext} test
 * @param {string} listen
 * @param {NodeJS.ProcessEnv} env
 */
async function serve(test, listen, env) {
  // The shell prints the process id that the server inherits, so that any signal can be sent.
  const command = ["-c", 'echo "$$"; exec "$@"', "sh", BINARY, "serve", "--listen", listen];
  const daemon = await startDaemon(test, "/bin/sh", command, env);
  const [, pid, address] = await eventually(
    () =>
      daemon.output().match(/^(\d+)$.*?http:\/\/([\d.:]+)\/graphql/ms) ??
      assert.fail("the server printed no address"),
  );
  return {
    address,
    /** @param {NodeJS.Signals} signal */
    async stop(signal) {
      process.kill(Number(pid), signal);
      await eventually(() => assert.throws(() => process.kill(Number(pid), 0), "it still runs"));
    },
  };
}

/**
 * @param {string} account
 * @param {{secret?: string, exp?: number}} [options]
 */
export function tokenFor(account, { secret = JWT_SECRET, exp } = {}) {
  const jwt = new SignJWT({ sub: account, exp });
  return jwt.setProtectedHeader({ alg: "HS256" }).sign(Buffer.from(secret));
}

/**
 * @param {string} [token]
 * @returns {Record<string, string>}
 */
export function bearer(token) {
  return token ? { Authorization: `Bearer ${token}` } : {};
}
