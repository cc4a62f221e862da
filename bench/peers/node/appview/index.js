// Usage: node index.js DATABASE_URL FILE. Indexes the file's commits, and prints the seconds taken.

import { readCommits } from "./commits.js";
import { Database, IdResolver, MemoryRunner, RepoSubscription, WriteOpAction } from "./packages.js";

const CONCURRENCY = 16;

const [url, file] = process.argv.slice(2);
const commits = readCommits(file);

const migrator = new Database({ url });
await migrator.migrateToLatestOrThrow();
await migrator.close();

// Beyond the indexers' connections, it needs some to count in the background.
const db = new Database({ url, poolSize: CONCURRENCY + 4 });
// The subscription is never started, and so resolves no identity. It only puts the indexer together.
const { indexingSvc, background } = new RepoSubscription({ service: "", db, idResolver: new IdResolver() });

const indexedAt = new Date().toISOString();
const actors = [...new Set(commits.map(({ uri }) => uri.did))].map((did) => ({ did, indexedAt }));
await db.db.insertInto("actor").values(actors).execute();

/** @param {(typeof commits)[number]} commit */
async function index({ uri, time, created }) {
  if (created) {
    await indexingSvc.indexRecord(uri, created.cid, created.record, WriteOpAction.Create, time);
  } else {
    await indexingSvc.deleteRecord(uri);
  }
}

// The AppView's own scheduler, which keeps each repository's commits in order.
const runner = new MemoryRunner({ concurrency: CONCURRENCY });
const started = performance.now();
await Promise.all(commits.map((commit) => runner.addTask(commit.uri.did, () => index(commit))));
await background.processAll();
console.log((performance.now() - started) / 1000);
await db.close();
