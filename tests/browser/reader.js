// Drives the reader.

import assert from "node:assert/strict";

import axe from "axe-core";

/** @import { Page } from "playwright-core" */

export const PHONE = { viewport: { width: 320, height: 640 }, isMobile: true, hasTouch: true };

/**
 * Loads a route afresh, and waits until its list has loaded or failed.
 * @param {Page} page
 * @param {string} route
 */
export async function visit(page, route) {
  await page.evaluate((route) => history.replaceState(null, "", `#/${route}`), route);
  await page.reload();
  await page.locator("main .items[aria-busy=false], main .notice").first().waitFor({ state: "attached" });
}

/** @param {Page} page */
export function postTexts(page) {
  return page.locator("main article .text").allTextContents();
}

/**
 * @param {Page} page
 * @param {string | RegExp} text
 */
export function card(page, text) {
  return page.getByRole("article").filter({ has: page.locator(".text", { hasText: text }) });
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function link(page, name) {
  return page.getByRole("link", { name, exact: true });
}

/** @param {Page} page */
export function focusedText(page) {
  return page.evaluate(() => document.activeElement.textContent);
}

/** @param {Page} page */
export function scrollToEnd(page) {
  return page.evaluate(() => scrollTo(0, document.body.scrollHeight));
}

/** @param {Page} page */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run());
  const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  assert.deepEqual(faults, [], `${page.url()}\n${faults.join("\n")}`);
}

/** @param {Page} page */
export async function assertFitsWidth(page) {
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  assert.ok(width <= page.viewportSize().width, `${page.url()} is ${width} pixels wide`);
}
