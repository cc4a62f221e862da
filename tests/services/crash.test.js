// Killing the server at any point of an action, or of its undoing, changes nothing in the end.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { isDeepStrictEqual } from "node:util";

import { Account } from "./harness/account.js";
import { applyLabel, negateLabel, tagChanges } from "./harness/ozone.js";
import { broadcastStatuses } from "./harness/pds.js";
import { uniqueName } from "./harness/scratch.js";
import { startWatcher, TAG } from "./harness/watcher.js";

/** @import { TestContext } from "node:test" */
/** @typedef {Awaited<ReturnType<typeof startWatcher>>} Watcher */
/**
 * Makes a change in Ozone, and kills the server at some point of it.
 * @callback Crash
 * @param {object} scene
 * @param {Watcher} scene.watcher
 * @param {() => Promise<void>} scene.change
 * @param {() => Promise<unknown>} scene.outcome Waits for the change's actions.
 * @param {() => Promise<Record<"takedown" | "tag" | "mail", unknown>>} scene.effects
 * @returns {Promise<void>}
 */

/** Where each action goes, and what marks the request that has the effect. */
const REQUESTS = /** @type {const} */ ([
  { action: "takedown", service: "pds", marker: "com.atproto.admin.updateSubjectStatus" },
  { action: "tag", service: "ozone", marker: "tools.ozone.moderation.emitEvent" },
  { action: "mail", service: "smtp", marker: "\r\n.\r\n" },
]);

const HELD_PARTS = /** @type {const} */ ([
  { part: "request", moment: "arrives" },
  { part: "answer", moment: "is acknowledged" },
]);

describe("a crash leaves one takedown, one tag and one mail id", { concurrency: 4 }, () => {
  test("before the label is made", async (t) => {
    await survives(t, async ({ watcher, change }) => {
      await watcher.server.kill();
      await change();
    });
  });

  for (const { action, service, marker } of REQUESTS) {
    for (const { part, moment } of HELD_PARTS) {
      test(`just before the ${action} ${moment}`, async (t) => {
        await survives(t, async ({ watcher, change, effects }) => {
          const before = (await effects())[action];
          await Promise.all([watcher.proxies[service].hold(part, marker), change()]);
          await watcher.server.kill();
          const tookEffect = !isDeepStrictEqual((await effects())[action], before);
          assert.equal(tookEffect, part === "answer", "the crash missed its moment");
        });
      });
    }
  }

  test("after every action is done, when no mail repeats either", async (t) => {
    const mails = await survives(t, async ({ watcher, change, outcome }) => {
      await change();
      await outcome();
      await watcher.server.kill();
    });
    assert.equal(mails.length, 2);
  });
});

/**
 * Crashes once over a label and once over its negation, and returns the mail that was sent.
 * @param {TestContext} t
 * @param {Crash} crash
 */
async function survives(t, crash) {
  const label = uniqueName("spam-");
  const account = await Account.create("spammer");
  const watcher = await startWatcher(t, { labels: [label] });
  const effects = async () => ({
    takedown: await broadcastStatuses(account),
    tag: await tagChanges(account, TAG),
    // A mail may repeat, under the same id.
    mail: new Set((await watcher.inbox()).map(({ messageId }) => messageId)).size,
  });

  /**
   * @param {typeof applyLabel} change
   * @param {number} labelCount
   */
  async function crashAndRecover(change, labelCount) {
    const outcome = () => watcher.outcome(account, labelCount);
    await crash({ watcher, change: () => change(account, label), outcome, effects });
    await watcher.restart();
    const { TAKEDOWN, ...others } = await outcome();
    // A takedown whose answer was lost is found to be in place already.
    assert.match(TAKEDOWN, /^(DONE|SKIPPED)$/);
    assert.deepEqual(others, { TAG: "DONE", EMAIL: "DONE" });
  }

  await crashAndRecover(applyLabel, 1);
  assert.deepEqual(await effects(), { takedown: ["active", "takendown"], tag: ["+"], mail: 1 });

  await crashAndRecover(negateLabel, 2);
  assert.deepEqual(await effects(), {
    takedown: ["active", "takendown", "active"],
    tag: ["+", "-"],
    mail: 2,
  });
  return watcher.inbox();
}
