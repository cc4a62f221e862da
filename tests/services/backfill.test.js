// Repositories from the real PDS must give what the real AppView makes of the same writes.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";

import { feedloomReader } from "./appview/feedloom.js";
import { appView } from "./appview/reference.js";
import { playFirstRound } from "./appview/story.js";
import { topics } from "./appview/views.js";
import { Account } from "./harness/account.js";
import { Store } from "./harness/feedloom.js";
import { network } from "./harness/network.js";
import { scratchFolder } from "./harness/scratch.js";
import { eventually } from "./harness/wait.js";

/** @import { TestContext } from "node:test" */
/** @import { Story } from "./appview/story.js" */
/** @import { Server } from "./harness/feedloom.js" */

test("agreement with the AppView", async (t) => {
  const story = await playFirstRound();
  const { accounts, reader, outsider, unshared } = story;
  const copies = [];
  for (const backend of /** @type {const} */ (["SQLite", "PostgreSQL"])) {
    const store = new Store({ backend });
    copies.push({ backend, store, server: await store.serve(t) });
  }

  const firstRound = await readAppView(story);
  const readersFeed = await appView.followingFeed(reader);
  for (const { backend, store, server } of copies) {
    await t.test(`a first backfill, on ${backend}`, async (t) => {
      await store.run("backfill", "--with-follows", reader.did);
      const feedloom = feedloomReader(server);
      assert.deepEqual(await feedloom.followingFeed(reader), readersFeed);
      assert.equal(await feedloom.post(unshared.uri), null);

      await store.run("backfill", outsider.did);
      await compare(t, { store, server }, story, firstRound);
    });
  }

  await t.test("an import of exported repositories", async (t) => {
    const store = new Store();
    const files = await Promise.all(accounts.map(exportToFile));
    await store.run("import", "--format", "car", ...files);
    await compare(t, { store, server: await store.serve(t) }, story, firstRound);
  });

  await story.playSecondRound();
  const secondRound = await readAppView(story);
  for (const { backend, store, server } of copies) {
    await t.test(`a second backfill after more writes and deletes, on ${backend}`, async (t) => {
      // The reader has stopped following one of the others.
      await store.run("backfill", ...accounts.map(({ did }) => did));
      await compare(t, { store, server }, story, secondRound);
    });
  }
});

test("unlike the AppView, a block hides a pair's dealings only from them", async (t) => {
  const host = await Account.create("host");
  const heckler = await Account.create("heckler");
  const post = await host.post("a post");
  const heckle = await heckler.reply(post, "a heckle");
  await heckler.follow(host);
  await heckler.like(post);
  await heckler.repost(post);
  await host.block(heckler);
  await network.processAll();

  const store = new Store();
  await store.run("backfill", host.did, heckler.did);
  const feedloom = feedloomReader(await store.serve(t));

  assert.deepEqual((await appView.post(post.uri))?.replies, []);
  assert.deepEqual((await feedloom.post(post.uri))?.replies, [heckle.uri]);
  assert.deepEqual((await feedloom.post(post.uri, host))?.replies, []);
  assert.equal((await feedloom.post(heckle.uri, heckler))?.parent, "blocked");

  assert.deepEqual((await appView.follows(host)).followers, []);
  assert.deepEqual((await feedloom.follows(host)).followers, [heckler.did]);

  const hecklerAlone = [heckler.did];
  assert.deepEqual(await appView.engagement(post.uri), { likedBy: [], repostedBy: hecklerAlone });
  assert.deepEqual(await feedloom.engagement(post.uri), {
    likedBy: hecklerAlone,
    repostedBy: hecklerAlone,
  });
});

/** @param {Story} story */
async function readAppView(story) {
  await network.processAll();
  /** @type {Record<string, unknown>} */
  const answers = {};
  for (const [topic, read] of Object.entries(topics(appView, story))) {
    answers[topic] = await read();
  }
  return answers;
}

/**
 * @param {TestContext} t
 * @param {{store: Store, server: Server}} copy
 * @param {Story} story
 * @param {Record<string, unknown>} expected
 */
async function compare(t, { store, server }, story, expected) {
  const feedloom = feedloomReader(server);
  // Handles are verified in the background.
  await t.test("each verified handle names its account", () =>
    eventually(async () => {
      for (const { did, handle } of story.accounts) {
        assert.equal((await feedloom.profile({ did })).handle, handle);
        const query = "query ($handle: String!) { account(ref: $handle) { ref } }";
        assert.deepEqual(await server.query(query, { handle }), { account: { ref: did } });
      }
    }),
  );
  for (const [topic, read] of Object.entries(topics(feedloom, story))) {
    await t.test(topic, async () => assert.deepEqual(await read(), expected[topic]));
  }
  await t.test("the store passes its own check", () => store.run("check"));
}

/** @param {Account} account */
async function exportToFile(account) {
  const file = path.join(scratchFolder(), "repo.car");
  await writeFile(file, await account.exportRepository());
  return file;
}
