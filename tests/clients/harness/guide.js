// The examples of the front-end guide, each named by its operation or its first export.

import assert from "node:assert/strict";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";

import { scratchFolder } from "../../services/harness/scratch.js";

const page = readFileSync(new URL("../../../docs/front-ends.md", import.meta.url), "utf8");

export const examples = [...page.matchAll(/^```.*\n([^]*?)^```$/gm)].map(([, code]) => {
  const [, name] =
    code.match(/^(?:query|subscription|export function) (\w+)/m) ??
    assert.fail(`this example has no name:\n${code}`);
  return { name, code };
});

/** @param {string} name */
export function example(name) {
  return (
    examples.find((it) => it.name === name)?.code ?? assert.fail(`no example is named ${name}`)
  );
}

/**
 * Loads an example as a module that can import this folder's packages.
 * @param {string} name
 * @returns {Promise<any>}
 */
export function importExample(name) {
  const folder = scratchFolder();
  symlinkSync(path.join(import.meta.dirname, "../node_modules"), path.join(folder, "node_modules"));
  const file = path.join(folder, `${name}.mjs`);
  writeFileSync(file, example(name));
  return import(pathToFileURL(file).href);
}
