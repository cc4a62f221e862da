// The binary under test, pointed at the local network.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";

import { startDaemon } from "./daemon.js";
import { LOOPBACK } from "./loopback.js";
import { network } from "./network.js";
import { scratchDatabase, scratchFolder } from "./scratch.js";
import { eventually, PATIENCE_MS } from "./wait.js";

/** @import { TestContext } from "node:test" */

const BINARY =
  process.env.FEEDLOOM_BIN ?? path.resolve(import.meta.dirname, "../../../target/debug/feedloom");
const ADMIN_TOKEN = "admin-token-for-tests";

/** A new database, with the settings that every command on it gets. */
export class Store {
  #env;

  /**
   * @param {object} [options]
   * @param {"SQLite" | "PostgreSQL"} [options.backend]
   * @param {string} [options.config] TOML, without the `[bluesky]` section.
   * @param {NodeJS.ProcessEnv} [options.env]
   */
  constructor({ backend = "SQLite", config = "", env = {} } = {}) {
    const folder = scratchFolder();
    const configFile = path.join(folder, "feedloom.toml");
    writeFileSync(
      configFile,
      `${config}
      [bluesky]
      plc_url = "${network.plc.url}"
      allow_private_hosts = true`,
    );
    // Nothing is inherited, so that a developer's own settings cannot name a real host.
    this.#env = {
      FEEDLOOM_DATABASE_URL:
        backend === "SQLite" ? `sqlite://${path.join(folder, "feedloom.db")}` : scratchDatabase(),
      FEEDLOOM_CONFIG: configFile,
      FEEDLOOM_ADMIN_TOKEN: ADMIN_TOKEN,
      ...env,
    };
  }

  /**
   * Runs a command, and fails unless it succeeds.
   * @param {string[]} args
   */
  async run(...args) {
    const options = { env: this.#env, timeout: PATIENCE_MS };
    await promisify(execFile)(BINARY, args, options);
  }

  /** @param {TestContext} test */
  async serve(test) {
    const args = ["serve", "--listen", `${LOOPBACK}:0`];
    const daemon = await startDaemon(test, BINARY, args, this.#env);
    const url = await eventually(() => {
      const [, origin] = daemon.output().match(/(http:\/\/[\d.:]+)\/graphql/) ?? [];
      assert.ok(origin, "the server printed no address");
      return origin;
    });
    return new Server(url, daemon);
  }
}

/** A running `feedloom serve`. */
export class Server {
  /**
   * @param {string} url
   * @param {Awaited<ReturnType<typeof startDaemon>>} daemon
   */
  constructor(url, { kill, output }) {
    this.url = url;
    this.kill = kill;
    this.output = output;
  }

  /**
   * @param {string} query
   * @param {object} [variables]
   * @param {{did: string}} [viewer]
   */
  query(query, variables, viewer) {
    return this.#post(query, variables, viewer ? { "x-viewer": viewer.did } : {});
  }

  /**
   * @param {string} query
   * @param {object} [variables]
   */
  queryAsAdmin(query, variables) {
    return this.#post(query, variables, { authorization: `Bearer ${ADMIN_TOKEN}` });
  }

  /**
   * @param {string} query
   * @param {object | undefined} variables
   * @param {Record<string, string>} headers
   * @returns {Promise<any>}
   */
  async #post(query, variables, headers) {
    const response = await fetch(`${this.url}/graphql`, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify({ query, variables }),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const { data, errors } = /** @type {any} */ (await response.json());
    assert.deepEqual(errors, undefined);
    return data;
  }
}
