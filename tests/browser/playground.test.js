import assert from "node:assert/strict";
import path from "node:path";
import { after, before, test } from "node:test";

import { launchBrowser, openPage } from "./browser.js";
import { startDemo, TARGET_DIR } from "./demo.js";
import { openTab, reloadOnceSaved, run, tabNames } from "./graphiql.js";

/** @import { Browser, Page } from "playwright-core" */

const TABS = ["Hot", "Following", "Mentions", "Category", "Paging", "NewPosts"];

/** @type {Awaited<ReturnType<typeof startDemo>>} */
let demo;
/** @type {Browser} */
let browser;

before(async () => {
  demo = await startDemo();
  browser = await launchBrowser();
});

after(() => Promise.all([browser?.close(), demo?.stop()]));

/**
 * A test on a new page, which also fails on a console error or an outside request.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} body
 */
function pageTest(name, body) {
  test(name, async (context) => {
    const { page, problems } = await openPage(browser, demo.playgroundUrl);
    context.after(() => page.close());
    // A page that failed to load would otherwise show only as a timeout.
    assert.deepEqual(problems, []);
    await body(page);
    assert.deepEqual(problems, []);
  });
}

/** @param {{node: {createdAt: string}}[]} edges */
function assertNewestFirst(edges) {
  const times = edges.map(({ node }) => Date.parse(node.createdAt));
  assert.deepEqual(times, times.toSorted((a, b) => b - a));
}

pageTest("opens on the examples, and keeps them after a reload", async (page) => {
  assert.deepEqual(await tabNames(page), TABS);
  await openTab(page, "Mentions");
  await reloadOnceSaved(page);
  assert.deepEqual(await tabNames(page), TABS);
});

pageTest("the documentation shows the server's schema", async (page) => {
  await page.getByRole("button", { name: "Show Documentation Explorer" }).click();
  await page.getByRole("link", { name: "Subscription", exact: true }).click();
  await page.getByRole("link", { name: "newPosts", exact: true }).waitFor();
});

pageTest("Hot lists liked posts", async (page) => {
  await openTab(page, "Hot");
  const { hot } = await run(page);
  assert.equal(hot.nodes.length, 5);
  assert.ok(hot.nodes.some((post) => post.likeCount > 0));
  await page.screenshot({ path: path.join(TARGET_DIR, "playground.png") });
});

pageTest("Following lists other people's posts", async (page) => {
  await openTab(page, "Following");
  const { following } = await run(page);
  assert.equal(following.edges.length, 5);
  assert.ok(following.edges.some(({ node }) => node.author.handle !== "alice"));
  // A repost is placed by its own time, which the example does not ask for.
  assertNewestFirst(following.edges.filter((edge) => !edge.repostedBy));
});

pageTest("Mentions lists posts that name bob", async (page) => {
  await openTab(page, "Mentions");
  const { mentions } = await run(page);
  assert.notEqual(mentions.nodes.length, 0);
  for (const post of mentions.nodes) {
    assert.match(post.text, /@bob\b/i);
  }
});

pageTest("Category lists one category and one tag", async (page) => {
  await openTab(page, "Category");
  const { category, tag } = await run(page);
  assert.deepEqual(category.nodes.map((post) => post.category), ["tech", "tech", "tech"]);
  assert.deepEqual(tag.nodes.map((post) => post.tags.includes("rust")), [true, true, true]);
});

pageTest("Paging carries on from its end cursor", async (page) => {
  await openTab(page, "Paging");
  const { latest: first } = await run(page);
  assert.equal(first.pageInfo.hasNextPage, true);
  const { latest: second } = await run(page, { after: first.pageInfo.endCursor });
  const edges = [...first.edges, ...second.edges];
  assert.equal(new Set(edges.map(({ node }) => node.ref)).size, 6);
  assertNewestFirst(edges);
});

pageTest("NewPosts shows a post that arrives later", async (page) => {
  await openTab(page, "Paging");
  const { latest } = await run(page);
  await openTab(page, "NewPosts");
  const { newPosts } = await run(page);
  assert.match(newPosts.node.ref, /^app:/);
  assert.ok(latest.edges.every(({ node }) => node.ref !== newPosts.node.ref));
  await page.screenshot({ path: path.join(TARGET_DIR, "playground-subscription.png") });
});
