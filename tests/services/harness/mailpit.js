import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";

import { startDaemon } from "./daemon.js";
import { LOOPBACK } from "./loopback.js";
import { freePorts } from "./ports.js";
import { scratchFolder } from "./scratch.js";
import { eventually } from "./wait.js";

/** @import { TestContext } from "node:test" */
/** @typedef {"starttls" | "tls" | "none"} Tls */
/** @typedef {{messageId: string, from: string, to: string[], text: string}} Mail */

export const SMTP_LOGIN = { username: "feedloom", password: "smtp-secret" };

/**
 * Starts a real SMTP server. With TLS, it refuses mail that comes in the clear or with no login.
 * @param {TestContext} test
 * @param {Tls} tls
 */
export async function startMailpit(test, tls) {
  const folder = scratchFolder();
  const [port, apiPort] = await freePorts(2);
  const args = [
    `--smtp=${LOOPBACK}:${port}`,
    `--listen=${LOOPBACK}:${apiPort}`,
    `--database=${path.join(folder, "mail.db")}`,
    "--disable-version-check",
    "--smtp-disable-rdns",
  ];
  /** @type {NodeJS.ProcessEnv} */
  const env = { PATH: process.env.PATH };
  const { certificate, key } = selfSign(folder);
  if (tls !== "none") {
    args.push(`--smtp-require-${tls}`, `--smtp-tls-cert=${certificate}`, `--smtp-tls-key=${key}`);
    env.MP_SMTP_AUTH = `${SMTP_LOGIN.username}:${SMTP_LOGIN.password}`;
  }
  await startDaemon(test, "mailpit", args, env);

  /**
   * @param {string} route
   * @returns {Promise<any>}
   */
  async function get(route) {
    const response = await fetch(`http://${LOOPBACK}:${apiPort}/api/v1/${route}`);
    assert.equal(response.status, 200);
    return response.json();
  }

  /** @returns {Promise<Mail[]>} Oldest first. */
  async function inbox() {
    const mails = [];
    for (const { ID } of (await get("messages")).messages.toReversed()) {
      const { MessageID, From, To, Text } = await get(`message/${ID}`);
      const to = To.map((/** @type {{Address: string}} */ { Address }) => Address);
      mails.push({ messageId: MessageID, from: From.Address, to, text: Text });
    }
    return mails;
  }

  await eventually(inbox);
  return { port, certificate, inbox };
}

/** @param {string} folder */
function selfSign(folder) {
  const certificate = path.join(folder, "certificate.pem");
  const key = path.join(folder, "key.pem");
  const args = [
    ["req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
    ["-subj", "/CN=Mailpit", "-addext", `subjectAltName=IP:${LOOPBACK}`],
    // rustls refuses a server whose own certificate is an authority's.
    ["-addext", "basicConstraints=critical,CA:FALSE"],
    ["-out", certificate, "-keyout", key],
  ];
  execFileSync("openssl", args.flat(), { stdio: "pipe" });
  return { certificate, key };
}
