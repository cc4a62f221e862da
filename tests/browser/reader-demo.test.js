// The reader on the demo's simulated network.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { launchBrowser, openPage } from "./browser.js";
import { startDemo } from "./demo.js";
import { editorTexts, tabNames } from "./graphiql.js";
import { assertAccessible, assertFitsWidth, focusedText, link, PHONE, visit } from "./reader.js";

/** @import { Browser, Page } from "playwright-core" */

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
 * @param {object} device
 * @param {(page: Page) => Promise<void>} body
 */
function demoTest(name, device, body) {
  test(name, async (context) => {
    const { page, problems } = await openPage(browser, demo.readerUrl, device);
    context.after(() => page.close());
    await body(page);
    assert.deepEqual(problems, []);
  });
}

/**
 * Visits one view of each kind, each of which must list something.
 * @param {Page} page
 * @param {() => Promise<void>} check
 */
async function onEveryView(page, check) {
  const thread = await page.locator(".counts a").first().getAttribute("href");
  const feeds = ["hot", "latest", "following", "mentions", "category", "tag/rust?sort=top"];
  const others = [thread.slice(2), "profile/alice", "profile/bob?tab=followers", "search?q=alice"];
  for (const route of [...feeds, ...others]) {
    await visit(page, route);
    assert.notEqual(await page.locator(".items > *").count(), 0, route);
    assert.equal(await page.getByRole("alert").count(), 0, route);
    await check();
  }
}

/** @param {Page} page */
async function backgroundBrightness(page) {
  const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  return Math.max(...colour.match(/\d+/g).map(Number));
}

demoTest("opens on hot posts, with the source's lag and rate, and news", {}, async (page) => {
  await page.getByRole("article").nth(19).waitFor();
  assert.equal(await page.title(), "Hot · Feedloom");
  await page.getByRole("img", { name: /^Events per second.* peaking at [1-9]/ }).waitFor();
  assert.match(await page.locator(".source").textContent(), /^simulated[\d.]+ s lag[\d.]+ events\/s$/);

  await page.getByRole("button", { name: /^\d+ new posts?$/ }).click();
  await page.getByRole("heading", { name: "Latest" }).waitFor();
});

demoTest("every view is accessible on a light desktop", { colorScheme: "light" }, async (page) => {
  assert.ok((await backgroundBrightness(page)) > 200);
  await onEveryView(page, () => assertAccessible(page));
});

demoTest("every view is accessible and fits a dark phone", { ...PHONE, colorScheme: "dark" }, async (page) => {
  assert.ok((await backgroundBrightness(page)) < 50);
  await onEveryView(page, async () => {
    await assertFitsWidth(page);
    await assertAccessible(page);
  });
});

demoTest("every view links to a query that it sent", {}, async (page) => {
  const sent = [];
  page.on("request", (request) => sent.push(request.postData()));
  await onEveryView(page, async () => {
    const href = await link(page, "Open in playground").getAttribute("href");
    const tab = new URLSearchParams(href.replace("playground#", ""));
    const operation = { query: tab.get("query"), variables: JSON.parse(tab.get("variables")) };
    assert.ok(sent.splice(0).includes(JSON.stringify(operation)), page.url());
  });
});

demoTest("the playground opens a view's query beside the tabs that it has", {}, async (page) => {
  /** @param {string} route */
  async function openInPlayground(route) {
    await visit(page, route);
    const [playground] = await Promise.all([page.waitForEvent("popup"), link(page, "Open in playground").click()]);
    const [tabs, { query, variables }] = [await tabNames(playground), await editorTexts(playground)];
    await playground.getByRole("button", { name: /^Execute query/ }).click();
    await playground.locator(".result-window", { hasText: '"edges"' }).waitFor();
    await playground.waitForFunction(() => localStorage.getItem("graphiql:tabState"));
    await playground.close();
    return { tabs, query, variables: JSON.parse(variables) };
  }

  const first = await openInPlayground("tag/rust?sort=new");
  assert.match(first.query, /^query Tag\(/);
  assert.deepEqual(first.variables, { name: "rust", sort: "NEW" });
  assert.deepEqual(first.tabs.slice(0, 2), ["Tag", "Hot"]);

  const second = await openInPlayground("profile/bob?tab=likes");
  assert.match(second.query, /^query Profile\(/);
  assert.deepEqual(second.variables, { ref: "bob", kind: "LIKES" });
  assert.deepEqual(second.tabs, [...first.tabs, "Profile"]);
});

demoTest("the keyboard can skip to the content, and follows a change of view", {}, async (page) => {
  await page.getByRole("article").first().waitFor();
  await page.keyboard.press("Tab");
  assert.equal(await focusedText(page), "Skip to content");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  assert.equal(await focusedText(page), "Open in playground");

  await link(page, "Mentions").press("Enter");
  await page.locator("h1:focus", { hasText: "Mentions" }).waitFor();
  assert.equal(await link(page, "Mentions").getAttribute("aria-current"), "page");

  await page.getByRole("button", { name: "Change account" }).press("Enter");
  await page.locator("dialog input:focus").waitFor();
  await page.locator("dialog .account-row").first().waitFor();
  await assertAccessible(page);
  await page.keyboard.press("Escape");
  assert.equal(await focusedText(page), "Change account");
});

demoTest("nothing moves for those who ask for less motion", {}, async (page) => {
  const animation = () => page.locator("live-bar button").evaluate((it) => getComputedStyle(it).animationName);
  assert.notEqual(await animation(), "none");
  await page.emulateMedia({ reducedMotion: "reduce" });
  assert.equal(await animation(), "none");
});
