// A server that acts on the real Ozone's labels, for the accounts of the real PDS.

import assert from "node:assert/strict";

import { Store } from "./feedloom.js";
import { LOOPBACK } from "./loopback.js";
import { SMTP_LOGIN, startMailpit } from "./mailpit.js";
import { ADMIN_PASSWORD, network } from "./network.js";
import { LABELER } from "./ozone.js";
import { startProxy } from "./proxy.js";
import { eventually } from "./wait.js";

/** @import { TestContext } from "node:test" */
/** @import { Server } from "./feedloom.js" */
/** @import { Tls } from "./mailpit.js" */
/** @typedef {{id: string, kind: string, state: string, detail: string | null}} Action */

export const TAG = "watch:flagged";
export const SENDER = "feedloom@example.com";
export const RECIPIENT = "moderators@example.com";
export const ALL_DONE = { TAKEDOWN: "DONE", TAG: "DONE", EMAIL: "DONE" };

/**
 * @typedef {object} Options
 * @property {string[]} labels Each gets a rule that takes down, tags and mails.
 * @property {boolean} [history]
 * @property {number} [takedownsPerHour]
 * @property {Tls} [tls]
 * @property {"SQLite" | "PostgreSQL"} [backend]
 * @property {NodeJS.ProcessEnv} [env] Overrides the secrets and the trusted certificate.
 */

/**
 * @param {TestContext} test
 * @param {Options} options
 */
export async function startWatcher(test, options) {
  const { labels, history = false, takedownsPerHour = 10, tls = "none", backend, env } = options;
  const mailpit = await startMailpit(test, tls);
  const proxies = {
    pds: await startProxy(test, network.pds.port),
    ozone: await startProxy(test, network.ozone.port),
    smtp: await startProxy(test, mailpit.port),
  };
  const login = `username = "${SMTP_LOGIN.username}"
    password = { env = "SMTP_PASSWORD" }`;
  const rules = labels.map(
    (label) => `
    [[actions.rules]]
    labeler = "${LABELER}"
    label = "${label}"
    history = ${history}
    takedown = true
    tags = ["${TAG}"]
    email = ["${RECIPIENT}"]`,
  );
  const config = `
    labelers = ["${LABELER}"]

    [actions]
    takedowns_per_hour = ${takedownsPerHour}

    [actions.pds.main]
    url = "http://${LOOPBACK}:${proxies.pds.port}"
    admin_password = { env = "PDS_PASSWORD" }

    [actions.ozone]
    url = "http://${LOOPBACK}:${proxies.ozone.port}"
    did = "${LABELER}"
    admin_password = { env = "OZONE_PASSWORD" }

    [actions.smtp]
    host = "${LOOPBACK}"
    port = ${proxies.smtp.port}
    tls = "${tls}"
    from = "Feedloom <${SENDER}>"
    ${tls === "none" ? "" : login}
    ${rules.join("\n")}`;
  const store = new Store({
    backend,
    config,
    env: {
      PDS_PASSWORD: ADMIN_PASSWORD,
      OZONE_PASSWORD: ADMIN_PASSWORD,
      SMTP_PASSWORD: SMTP_LOGIN.password,
      SSL_CERT_FILE: mailpit.certificate,
      ...env,
    },
  });

  const watcher = {
    store,
    proxies,
    inbox: mailpit.inbox,
    server: await serveUntilSubscribed(test, store),

    /** Starts the server again, after it was killed. */
    async restart() {
      watcher.server = await serveUntilSubscribed(test, store);
    },

    /**
     * Waits until the log has `labelCount` rows for the account, and each of their actions has
     * been tried. A label's actions are queued with it, so no more can follow.
     * @param {{did: string}} account
     * @param {number} labelCount
     * @returns {Promise<Action[]>} Those of the newest label.
     */
    actionsTried: ({ did }, labelCount) =>
      eventually(async () => {
        const log = await actionsByLabel(watcher.server, did);
        assert.equal(log.length, labelCount, "rows in the label log");
        assert.deepEqual(
          log.flat().filter(({ state }) => state === "PENDING"),
          [],
        );
        return log[0];
      }),

    /**
     * As `actionsTried`, but also waits for retries, and returns the state of each kind of action.
     * @param {{did: string}} account
     * @param {number} labelCount
     */
    outcome: (account, labelCount) =>
      eventually(async () => {
        const actions = await watcher.actionsTried(account, labelCount);
        assert.deepEqual(
          actions.filter(({ state }) => state === "FAILING"),
          [],
        );
        return statesByKind(actions);
      }),
  };
  return watcher;
}

/** @param {Action[]} actions */
export function statesByKind(actions) {
  return Object.fromEntries(actions.map(({ kind, state }) => [kind, state]));
}

/**
 * @param {TestContext} test
 * @param {Store} store
 */
async function serveUntilSubscribed(test, store) {
  const server = await store.serve(test);
  await eventually(async () => {
    const { sources } = await server.query("{ sources { name connected lastError } }");
    assert.deepEqual(sources, [{ name: `labeler ${LABELER}`, connected: true, lastError: null }]);
  });
  return server;
}

/**
 * @param {Server} server
 * @param {string} did
 * @returns {Promise<Action[][]>} Newest label first.
 */
async function actionsByLabel(server, did) {
  const { labelLog } = await server.queryAsAdmin(
    `query ($did: String) {
      labelLog(account: $did) { nodes { actions { id kind state detail } } }
    }`,
    { did },
  );
  return labelLog.nodes.map((/** @type {{actions: Action[]}} */ { actions }) => actions);
}
