// Files and databases that last for one run.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

const root = mkdtempSync(path.join(tmpdir(), "feedloom-services-"));
// The PDS keeps its data under TMPDIR, and never removes it.
process.env.TMPDIR = root;

/** @type {string[]} */
const databases = [];

process.on("exit", () => {
  rmSync(root, { recursive: true, force: true });
  for (const name of databases) {
    runSql(`DROP DATABASE ${name} WITH (FORCE)`);
  }
});

export function scratchFolder() {
  return mkdtempSync(root + path.sep);
}

/** Creates an empty PostgreSQL database, and returns its URL. */
export function scratchDatabase() {
  const name = uniqueName("feedloom_services_");
  runSql(`CREATE DATABASE ${name}`);
  databases.push(name);
  const url = new URL(postgresUrl());
  url.pathname = name;
  return url.href;
}

/** @param {string} prefix */
export function uniqueName(prefix) {
  return prefix + randomBytes(4).toString("hex");
}

function postgresUrl() {
  const url = process.env.FEEDLOOM_TEST_POSTGRES;
  if (!url) {
    throw new Error("Set FEEDLOOM_TEST_POSTGRES to a PostgreSQL URL on 127.0.0.1.");
  }
  return url;
}

/** @param {string} statement */
function runSql(statement) {
  execFileSync("psql", ["--no-psqlrc", "--quiet", "--command", statement, postgresUrl()]);
}
