// The reader on a server that holds only what each test publishes.

import assert from "node:assert/strict";
import path from "node:path";
import { after, before, test } from "node:test";

import { launchBrowser, openPage } from "./browser.js";
import { TARGET_DIR } from "./feedloom.js";
import { startProxy } from "./proxy.js";
import { assertAccessible, assertFitsWidth, card, link, PHONE, postTexts, scrollToEnd, visit } from "./reader.js";
import { startScratchServer } from "./scratch-server.js";

/** @import { Browser, Page } from "playwright-core" */

const PICTURES = "https://pictures.test/";
const PICTURE = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 3"><path fill="teal" d="M0 0h4v3H0z"/></svg>`;

/** @type {Browser} */
let browser;

before(async () => {
  browser = await launchBrowser();
});

after(() => browser?.close());

/**
 * A test on a new server behind a path prefix. It also fails on a console error or an outside
 * request, except for the pictures that it makes up and, once it cuts the proxy, failed requests.
 * @param {string} name
 * @param {(fixture: {page: Page, publish: Function, cut: Function, mend: Function}) => Promise<void>} body
 */
function readerTest(name, body) {
  test(name, async (context) => {
    const server = await startScratchServer();
    context.after(server.stop);
    const proxy = await startProxy(server.readerUrl);
    context.after(proxy.stop);
    const { page, problems } = await openPage(browser, proxy.url);
    context.after(() => page.close());
    await page.route(`${PICTURES}**`, (route) => route.fulfill({ contentType: "image/svg+xml", body: PICTURE }));
    // A test must not mistake the opening view's requests for its own.
    await page.getByText("Live", { exact: true }).waitFor();

    const expected = [`request to ${PICTURES}`];
    const cut = () => {
      expected.push("console: Failed to load resource: net::");
      proxy.cut();
    };
    await body({ page, publish: server.publish, cut, mend: proxy.mend });
    assert.deepEqual(problems.filter((problem) => !expected.some((it) => problem.startsWith(it))), []);
  });
}

/**
 * An event for a post by alice whose text is its id, unless `fields` say otherwise.
 * @param {string} id
 * @param {object} [fields]
 */
function post(id, fields) {
  return { post: { id, author: "alice", text: id, ...fields } };
}

/**
 * Posts `p0`, `p1` and so on, each a minute older than the one before.
 * @param {number} count
 */
function numberedPosts(count) {
  const at = (index) => new Date(Date.now() - (index + 1) * 60_000).toISOString();
  return Array.from({ length: count }, (_, index) => post(`p${index}`, { at: at(index) }));
}

/**
 * Answers the first request that `matches` in the server's place.
 * @param {Page} page
 * @param {(operation: {query: string, variables: any}) => boolean} matches
 * @param {object} response
 */
function answerOnce(page, matches, response) {
  let isAnswered = false;
  return page.route("**/graphql", (route) => {
    if (isAnswered || !matches(route.request().postDataJSON())) return route.fallback();
    isAnswered = true;
    return route.fulfill(response);
  });
}

/** @type {(page: Page, name: string) => import("playwright-core").Locator} */
const button = (page, name) => page.getByRole("button", { name, exact: true });

readerTest("hostile text stays text, and only web pages are linked", async ({ page, publish }) => {
  const markup = `<img src=x onerror="alert(1)"><script>alert(1)</script><a href="javascript:alert(1)">x</a> &amp;`;
  const text = `${markup} javascript:alert(1) [x](data:text/html,x) https://example.com/"onclick="x ${"w".repeat(300)}`;
  const author = `"><b>mallory/?#%`;
  await publish(
    { profile: { account: author, displayName: markup, bio: markup } },
    post("quoted", { author, text: markup }),
    post(`"]<i>/?#%`, { author, text, title: markup, category: "<u>", tags: ["<s>"], quote: "quoted" }),
    { label: { labeler: markup, seq: 1, account: author, value: "<em>" } },
  );
  await page.setViewportSize(PHONE.viewport);
  const assertInert = async () => {
    await card(page, "www").waitFor();
    assert.ok((await postTexts(page)).includes(text));
    assert.equal(await page.locator("main :is(img, script, b, i, u, s, em, [onclick])").count(), 0);
    const protocols = await page.locator("a").evaluateAll((links) => links.map((it) => it.protocol));
    assert.deepEqual(new Set(protocols), new Set(["http:", "https:"]));
    await assertFitsWidth(page);
  };

  await visit(page, "latest");
  await assertInert();
  await card(page, "www").locator("time").click();
  await page.getByText("No replies yet").waitFor();
  await assertInert();
  await page.locator(".author").click();
  assert.equal(await page.locator(".profile .text").textContent(), markup);
  await assertInert();
  await visit(page, `search?q=${encodeURIComponent("<script>alert(1)</script>")}`);
  await assertInert();
});

readerTest("URLs and facets that the server should never send are ignored", async ({ page, publish }) => {
  await publish(post("p1"));
  const script = "javascript:alert(1)";
  const facet = (byteStart, byteEnd, value) => ({ kind: "LINK", byteStart, byteEnd, value });
  await page.route("**/graphql", async (route) => {
    if (!route.request().postData().includes("query Latest")) return route.fallback();
    const json = await (await route.fetch()).json();
    const { node } = json.data.latest.edges[0];
    node.author.avatarUrl = "http://pictures.test/plain.png";
    node.text = "one é two";
    node.facets = [facet(0, 3, script), ...[[1, 2], [5, 7], [7, 99]].map((span) => facet(...span, PICTURES))];
    node.media = [{ kind: "IMAGE", url: "data:image/png,x", thumbnailUrl: null, alt: null }];
    node.linkCard = { url: ` ${script}`, title: "A card", description: "", imageUrl: "//pictures.test/x" };
    return route.fulfill({ json });
  });
  await visit(page, "latest");
  assert.deepEqual(await postTexts(page), ["one é two"]);
  assert.equal(await page.locator("article :is(img, a:not([href^='#/']))").count(), 0);
});

readerTest("facets are placed by UTF-8 offset, and lead to tags and profiles", async ({ page, publish }) => {
  const text = "🧵 日本語 café @bob #織物 https://example.com/a end";
  await publish(post("p1", { text }), post("p2", { author: "bob" }));
  await visit(page, "latest");
  assert.deepEqual(await page.locator(".text a").allTextContents(), ["@bob", "#織物", "https://example.com/a"]);
  await link(page, "#織物").last().click();
  await page.getByRole("heading", { name: "#織物" }).waitFor();
  await link(page, "@bob").click();
  await card(page, "p2").waitFor();
  assert.deepEqual(await postTexts(page), ["p2"]);
});

readerTest("shows media, link cards, quotes, labels and reposts", async ({ page, publish }) => {
  const media = [{ url: `${PICTURES}1`, alt: "A loom" }, { url: `${PICTURES}2`, kind: "VIDEO" }];
  const linkCard = { url: "https://example.com/looms", title: "Looms", description: "A history", imageUrl: `${PICTURES}3` };
  await publish(
    post("original", { author: "bob", title: "A title" }),
    post("gone"),
    post("covered", { media }),
    post("orphan", { quote: "gone" }),
    post("rich", { media, linkCard, quote: "original", tags: ["weaving"] }),
    { delete: { post: "gone" } },
    { label: { labeler: "mods", seq: 1, post: "covered", value: "nudity" } },
    { repost: { account: "alice", post: "original" } },
  );
  await visit(page, "profile/alice");
  const rich = card(page, "rich");
  assert.equal(await link(rich, "Image: A loom").locator("img").getAttribute("src"), `${PICTURES}1`);
  assert.equal(await link(rich, "Video").getAttribute("href"), `${PICTURES}2`);
  assert.equal(await link(rich, "example.com Looms A history").getAttribute("href"), linkCard.url);
  assert.match(await rich.locator(".quote").textContent(), /@bob.*original/);
  assert.match(await card(page, "orphan").textContent(), /This post was deleted/);
  assert.match(await card(page, "original").textContent(), /^alice reposted/);

  const covered = card(page, "covered");
  assert.equal(await covered.locator(".label").textContent(), "Label: nudity");
  assert.equal(await covered.locator("img").isVisible(), false);
  await covered.getByText("Sensitive media").click();
  assert.equal(await covered.locator("img").isVisible(), true);
  await assertAccessible(page);
  await page.screenshot({ path: path.join(TARGET_DIR, "reader-attachments.png"), fullPage: true });
});

readerTest("a thread has its ancestors and nested replies, with stubs", async ({ page, publish }) => {
  const chain = ["root", "lost", "focus", "child", "removed", "leaf"];
  await publish(
    ...chain.map((id, index) => post(id, { parent: chain[index - 1] })),
    { delete: { post: "lost" } },
    { label: { labeler: "mods", seq: 1, post: "removed", value: "!takedown" } },
  );
  await visit(page, "post/focus");
  assert.deepEqual(await page.locator("main :is(.text, .stub)").allTextContents(), [
    "root",
    "This post was deleted.",
    "focus",
    "child",
    "This post was taken down.",
    "leaf",
  ]);
  const depths = await page.locator(".reply").evaluateAll((rows) => rows.map((row) => row.dataset.depth));
  assert.deepEqual(depths, ["1", "2", "3"]);
  await page.screenshot({ path: path.join(TARGET_DIR, "reader-thread.png") });

  await publish(post("late", { parent: "leaf" }));
  await button(page, "1 new reply").click();
  await card(page, "late").waitFor();
});

readerTest("scrolling lists every post once, and Back returns to the same place", async ({ page, publish }) => {
  const posts = numberedPosts(45);
  await publish(...posts);
  await visit(page, "latest");
  assert.equal((await postTexts(page)).length, 20);
  for (const last of ["p39", "p44"]) {
    await scrollToEnd(page);
    await card(page, last).waitFor();
  }
  assert.deepEqual(await postTexts(page), posts.map(({ post }) => post.text));

  await card(page, "p30").scrollIntoViewIfNeeded();
  const place = await card(page, "p30").boundingBox();
  await card(page, "p30").locator(".text").click();
  await page.getByText("No replies yet").waitFor();
  await publish(post("meanwhile"));
  await page.goBack();
  await button(page, "1 new post").waitFor();
  assert.deepEqual(await card(page, "p30").boundingBox(), place);
});

readerTest("an expired cursor starts the list again", async ({ page, publish }) => {
  await publish(...numberedPosts(25));
  await visit(page, "hot");
  await publish(post("fresh"));
  const errors = [{ message: "expired", extensions: { code: "CURSOR_EXPIRED" } }];
  await answerOnce(page, ({ query, variables }) => query.startsWith("query Hot") && variables.after, { json: { errors } });
  await scrollToEnd(page);
  await page.getByText("the list starts again").waitFor();
  assert.deepEqual((await postTexts(page)).slice(0, 2), ["fresh", "p0"]);
  assert.equal(await page.evaluate(() => scrollY), 0);

  await scrollToEnd(page);
  await page.getByText("That is all.").waitFor();
  assert.equal((await postTexts(page)).length, 26);
});

readerTest("the bar counts from the page's cursor, and resumes after a drop", async ({ page, publish, cut, mend }) => {
  await publish(post("listed"));
  const cursors = [];
  await page.route("**/graphql", async (route) => {
    const { query, variables } = route.request().postDataJSON();
    if (query.startsWith("subscription") && cursors.push(variables.after) === 1) {
      await publish(post("before subscribing"));
    }
    return route.fallback();
  });
  await visit(page, "latest");
  await button(page, "1 new post").waitFor();

  cut();
  await page.getByText("Reconnecting…").waitFor();
  await publish(post("during the drop"));
  mend();
  await button(page, "2 new posts").click();
  assert.notEqual(cursors[1], cursors[0]);
  await card(page, "during the drop").waitFor();
  assert.deepEqual(await postTexts(page), ["during the drop", "before subscribing", "listed"]);
  assert.equal(await page.locator("live-bar button").isVisible(), false);
});

readerTest("edits and removals reach the posts on show, and the count", async ({ page, publish }) => {
  await publish(post("edited"), post("doomed"));
  await visit(page, "latest");
  await publish(post("brief"), post("lasting"));
  await button(page, "2 new posts").waitFor();
  await publish(post("edited", { text: "new words" }), { delete: { post: "doomed" } }, { delete: { post: "brief" } });
  await button(page, "1 new post").waitFor();
  await page.getByText("This post is no longer here.").waitFor();
  await card(page, "new words").waitFor();
  assert.deepEqual(await postTexts(page), ["new words"]);
});

readerTest("a gap in the live history offers to catch up", async ({ page, publish }) => {
  await page.route("**/graphql", (route) => {
    const { query, variables } = route.request().postDataJSON();
    if (!query.startsWith("subscription")) return route.fallback();
    const data = { feedEvents: { kind: "GAP", cursor: variables.after, postId: null } };
    return route.fulfill({ contentType: "text/event-stream", body: `event: next\ndata: ${JSON.stringify({ data })}\n\n` });
  });
  await visit(page, "latest");
  await publish(post("missed"));
  await button(page, "Catch up").click();
  await card(page, "missed").waitFor();
});

readerTest("a live cursor that the server refuses offers to catch up", async ({ page }) => {
  await page.route("**/graphql", (route) => {
    const { query } = route.request().postDataJSON();
    const postData = { query, variables: { after: "of another database" } };
    return route.fallback(query.startsWith("subscription") ? { postData } : {});
  });
  await visit(page, "latest");
  await page.getByText("Not live").waitFor();
  await page.unrouteAll();
  await button(page, "Catch up").click();
  await page.getByText("Live", { exact: true }).waitFor();
});

readerTest("the account defaults to one with a feed, and a choice is remembered", async ({ page, publish }) => {
  await publish(
    post("by alice", { text: "Hello @carol" }),
    post("by bob", { author: "bob" }),
    { follow: { account: "bob", target: "alice" } },
    { profile: { account: "carol", displayName: "Carol Émile" } },
  );
  await visit(page, "following");
  assert.equal(await page.locator(".picker .handle").textContent(), "@bob");
  assert.deepEqual(await postTexts(page), ["Hello @carol"]);

  await button(page, "Change account").click();
  await page.getByLabel("Find an account").fill("emi");
  await button(page, "Carol Émile @carol").click();
  await page.getByText("Carol Émile follows nobody").waitFor();
  await visit(page, "mentions");
  assert.deepEqual(await postTexts(page), ["Hello @carol"]);

  await publish({ deactivate: { account: "carol" } });
  await visit(page, "mentions");
  assert.equal(await page.locator(".picker .handle").textContent(), "@bob");
});

readerTest("each tab of a profile lists its own things", async ({ page, publish }) => {
  await publish(
    post("top", { media: [{ url: `${PICTURES}1` }] }),
    post("answer", { author: "bob", parent: "top" }),
    post("rejoinder", { parent: "answer" }),
    { like: { account: "alice", post: "answer" } },
    { follow: { account: "bob", target: "alice" } },
    { follow: { account: "alice", target: "carol" } },
  );
  await visit(page, "profile/alice");
  const tabs = { Replies: "rejoinder", Received: "answer", Media: "top", Likes: "answer", Followers: "@bob", Following: "@carol" };
  for (const [tab, item] of Object.entries(tabs)) {
    await link(page.getByRole("main"), tab).click();
    await page.locator(".subtabs [aria-current]", { hasText: tab }).waitFor();
    assert.deepEqual(await page.locator(".items :is(.text, .account-row .handle)").allTextContents(), [item]);
  }
});

readerTest("categories lead with the trending one, and can be chosen", async ({ page, publish }) => {
  await publish(post("a", { category: "looms" }), post("b", { author: "bob", category: "looms" }), post("c", { category: "dyes" }));
  await visit(page, "category");
  assert.deepEqual((await postTexts(page)).sort(), ["a", "b"]);
  await link(page, "dyes").click();
  await card(page, "c").waitFor();
  assert.deepEqual(await postTexts(page), ["c"]);
});

readerTest("search finds posts and accounts", async ({ page, publish }) => {
  await publish(post("A weaver's café"), post("other"), { profile: { account: "bob", displayName: "Bob Weaver" } });
  await page.getByRole("searchbox").fill("WEAVER");
  await page.keyboard.press("Enter");
  await link(page, "Bob Weaver @bob").waitFor();
  assert.deepEqual(await postTexts(page), ["A weaver's café"]);
});

readerTest("empty and missing things say so", async ({ page }) => {
  const headings = {
    hot: "No posts yet",
    following: "No posts yet",
    category: "No categories yet",
    "tag/%E0%A4%A": "Nothing here yet",
    "post/absent": "No such post",
    "profile/absent": "No such account",
    "search?q=%22": "No posts match",
    nowhere: "There is no such page",
  };
  for (const [route, heading] of Object.entries(headings)) {
    await visit(page, route);
    assert.equal(await page.locator(".notice h2").textContent(), heading, route);
  }
  await assertAccessible(page);
});

readerTest("a view that fails to load can be tried again", async ({ page, publish, cut, mend }) => {
  await publish(post("p1", { category: "looms" }));
  await visit(page, "hot");
  for (const tab of ["Latest", "Categories"]) {
    cut();
    await link(page, tab).click();
    assert.match(await page.getByRole("alert").textContent(), /cannot be reached/);
    mend();
    await button(page, "Try again").click();
    await card(page, "p1").waitFor();
  }
});
