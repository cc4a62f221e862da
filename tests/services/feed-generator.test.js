// A feed is published as the manual says, and then read through the real AppView.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { promisify } from "node:util";

import { AtpAgent } from "@atproto/api";

import { Account } from "./harness/account.js";
import { Store } from "./harness/feedloom.js";
import { routeOrigin } from "./harness/loopback.js";
import { network } from "./harness/network.js";
import { scratchFolder } from "./harness/scratch.js";

const MANUAL = new URL("../../docs/bluesky.md", import.meta.url);
const HOSTNAME = "feeds.example.com";

test("feed generator", async (t) => {
  const publisher = await Account.create("publisher");
  const fan = await Account.create("fan");
  const liked = await publisher.post("liked");
  const tagged = await publisher.post("tagged #rust");
  const japanese = await publisher.post("日本語", { langs: ["ja"] });
  await fan.like(liked);
  await fan.reply(tagged, "a reply is in no feed #rust");

  const store = new Store({
    config: `
      [feed_generator]
      hostname = "${HOSTNAME}"
      publisher = "${publisher.did}"

      [feed_generator.feeds]
      hot = { sort = "hot" }
      rust = { tag = "rust", sort = "new" }
      japanese = { language = "ja", sort = "trending" }`,
  });
  await store.run("backfill", publisher.did, fan.did);
  const server = await store.serve(t);
  routeOrigin(`https://${HOSTNAME}`, server.url);

  /** @param {string} key */
  const feedUri = (key) => `at://${publisher.did}/app.bsky.feed.generator/${key}`;
  // This client refuses an answer that breaks the official lexicon.
  const generator = new AtpAgent({ service: server.url }).app.bsky.feed;

  await t.test("describes its feeds", async () => {
    const { did, feeds } = (await generator.describeFeedGenerator()).data;
    assert.equal(did, `did:web:${HOSTNAME}`);
    assert.deepEqual(feeds.map(({ uri }) => uri).sort(), ["hot", "japanese", "rust"].map(feedUri));
  });

  await t.test("gives skeletons by tag and by language", async () => {
    for (const [key, { uri }] of Object.entries({ rust: tagged, japanese })) {
      const { data } = await generator.getFeedSkeleton({ feed: feedUri(key) });
      assert.deepEqual(data.feed, [{ post: uri }]);
    }
  });

  await t.test("refuses an unknown feed with the lexicon's error", async () => {
    const request = generator.getFeedSkeleton({ feed: feedUri("missing") });
    await assert.rejects(request, { status: 400, error: "UnknownFeed" });
  });

  await t.test("opens and pages in the app once published by the manual's commands", async () => {
    await publishByTheManual(publisher);
    await network.processAll();

    const app = fan.agent.app.bsky.feed;
    const feed = feedUri("hot");
    assert.equal((await app.getFeedGenerator({ feed })).data.view.displayName, "Hot");
    const first = (await app.getFeed({ feed, limit: 2 })).data;
    const second = (await app.getFeed({ feed, limit: 2, cursor: first.cursor })).data;
    assert.deepEqual(
      [first, second].map((page) => page.feed.map(({ post }) => post.uri)),
      [[tagged.uri, liked.uri], [japanese.uri]],
    );
    assert.equal(second.cursor, undefined);
  });
});

/** @param {Account} publisher */
async function publishByTheManual(publisher) {
  const blocks = (await readFile(MANUAL, "utf8")).split(/^```.*$/m);
  const commands = blocks.find((block) => block.includes("com.atproto.repo.putRecord"));
  assert.ok(commands, "the manual has no commands for publishing");

  const { data } = await publisher.agent.com.atproto.server.createAppPassword({ name: "feeds" });
  const script = commands
    .replaceAll("https://bsky.social", network.pds.url)
    .replaceAll("you.bsky.social", publisher.handle)
    .replaceAll("APP-PASSWORD", data.password);
  // curl is outside the loopback guard, so check where it will go.
  assert.deepEqual(script.match(/\w+:\/\/\S+/g), [network.pds.url]);

  const env = { PATH: process.env.PATH, HOME: scratchFolder() };
  const { stdout } = await promisify(execFile)("sh", ["-eu", "-c", script], { env });
  assert.match(stdout, /"validationStatus":"valid"/);
}
