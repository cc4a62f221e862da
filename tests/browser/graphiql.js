// Drives GraphiQL. Its editors draw only the visible lines, so values go through CodeMirror.

import assert from "node:assert/strict";

/** @import { Page } from "playwright-core" */

const QUERY_EDITOR = ".graphiql-query-editor .CodeMirror";
const VARIABLES_EDITOR = ".graphiql-editor-tool .graphiql-editor:not(.hidden) .CodeMirror";
const RESULT_EDITOR = ".result-window .CodeMirror";

/**
 * @param {Page} page
 * @param {string} name
 * @returns {Promise<void>}
 */
export async function openTab(page, name) {
  await page.getByRole("button", { name, exact: true }).click();
  // GraphiQL parses a tab after a delay, and until then would run it under the last tab's name.
  await page.waitForFunction(
    ([editor, name]) => document.querySelector(editor)?.CodeMirror.operationName === name,
    [QUERY_EDITOR, name],
  );
}

/**
 * @param {Page} page
 * @returns {Promise<string[]>}
 */
export async function tabNames(page) {
  await page.locator(QUERY_EDITOR).waitFor();
  return page.locator(".graphiql-tab-button").allTextContents();
}

/**
 * @param {Page} page
 * @returns {Promise<{query: string, variables: string}>}
 */
export async function editorTexts(page) {
  const textOf = (editor) => page.locator(editor).evaluate((element) => element.CodeMirror.getValue());
  return { query: await textOf(QUERY_EDITOR), variables: await textOf(VARIABLES_EDITOR) };
}

/**
 * Reloads the page after GraphiQL has stored its tabs, which it does after a delay.
 * @param {Page} page
 * @returns {Promise<void>}
 */
export async function reloadOnceSaved(page) {
  await page.waitForFunction(() => localStorage.getItem("graphiql:tabState"));
  await page.reload();
}

/**
 * Runs the open tab, and returns the `data` that it shows first.
 * @param {Page} page
 * @param {object} [variables]
 * @returns {Promise<any>}
 */
export async function run(page, variables) {
  await setText(page, VARIABLES_EDITOR, variables ? JSON.stringify(variables) : "");
  await setText(page, RESULT_EDITOR, "");
  await page.getByRole("button", { name: /^Execute query/ }).click();
  const shown = await page.waitForFunction(
    (editor) => document.querySelector(editor).CodeMirror.getValue(),
    RESULT_EDITOR,
  );
  const { data, errors } = JSON.parse(await shown.jsonValue());
  assert.deepEqual(errors, undefined);
  return data;
}

/**
 * @param {Page} page
 * @param {string} editor
 * @param {string} text
 * @returns {Promise<void>}
 */
function setText(page, editor, text) {
  return page.locator(editor).evaluate((element, text) => element.CodeMirror.setValue(text), text);
}
