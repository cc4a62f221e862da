// Reads a file of Jetstream's commits into the arguments of the AppView's indexer.

import { readFileSync } from "node:fs";

import { AtUri, parseCid } from "./packages.js";

/**
 * The simulator's CIDs have only the look of real ones, and the AppView decodes them.
 * @param {string} text
 */
function withValidCids(text) {
  return text.replaceAll(/"bafyrei[a-z]([a-z]{50})[a-z]"/g, '"bafyreia$1a"');
}

/** @param {string} file */
export function readCommits(file) {
  const lines = withValidCids(readFileSync(file, "utf8")).trimEnd().split("\n");
  return lines.map((line) => {
    const { did, time_us: micros, commit } = JSON.parse(line);
    return {
      uri: AtUri.make(did, commit.collection, commit.rkey),
      time: new Date(micros / 1000).toISOString(),
      created: commit.record && { cid: parseCid(commit.cid), record: commit.record },
    };
  });
}
