// Labels from the real Ozone, and the actions that they cause on the real PDS, Ozone and Mailpit.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { createDidAndKey } from "@atproto/dev-env";

import { Account } from "./harness/account.js";
import { network } from "./harness/network.js";
import { applyLabel, negateLabel, tagChanges } from "./harness/ozone.js";
import { broadcastStatuses, deleteAccount, takeDown, takedownRef } from "./harness/pds.js";
import { uniqueName } from "./harness/scratch.js";
import { ALL_DONE, RECIPIENT, SENDER, startWatcher, statesByKind, TAG } from "./harness/watcher.js";

/** @import { Server } from "./harness/feedloom.js" */

// Every server hears every label, so tests that run together each use a value of their own.
describe("moderation", { concurrency: 4 }, () => {
  for (const [backend, label] of /** @type {const} */ ([
    ["SQLite", "!takedown"],
    ["PostgreSQL", "!hide"],
  ])) {
    test(`a label hides, takes down, tags and mails until negated, on ${backend}`, async (t) => {
      const author = await Account.create("author");
      await author.post("harmless");
      const post = await author.post("offensive");
      const watcher = await startWatcher(t, { labels: [label], tls: "starttls", backend });
      await watcher.store.run("backfill", author.did);
      assert.deepEqual(await latestTexts(watcher.server), ["offensive", "harmless"]);

      await applyLabel(post, label);
      assert.deepEqual(await watcher.outcome(author, 1), ALL_DONE);
      assert.deepEqual(await latestTexts(watcher.server), ["harmless"]);
      assert.match(String(await takedownRef(author)), /^feedloom:/);
      assert.deepEqual(await broadcastStatuses(author), ["active", "takendown"]);
      assert.deepEqual(await tagChanges(author, TAG), ["+"]);
      const [notice, ...repeats] = await watcher.inbox();
      assert.deepEqual(repeats, []);
      assert.deepEqual([notice.from, notice.to], [SENDER, [RECIPIENT]]);
      assert.match(notice.messageId, /^[0-9a-f]{32}@feedloom\.invalid$/);
      for (const fact of [label, post.uri, "applied"]) {
        assert.ok(notice.text.includes(fact), `${fact} is missing from:\n${notice.text}`);
      }

      await negateLabel(post, label);
      assert.deepEqual(await watcher.outcome(author, 2), ALL_DONE);
      assert.deepEqual(await latestTexts(watcher.server), ["offensive", "harmless"]);
      assert.deepEqual(await broadcastStatuses(author), ["active", "takendown", "active"]);
      assert.deepEqual(await tagChanges(author, TAG), ["+", "-"]);
      const [, retraction, ...extra] = await watcher.inbox();
      assert.deepEqual(extra, []);
      assert.match(retraction.text, /negated/);
      assert.notEqual(retraction.messageId, notice.messageId);
    });
  }

  test("an account created after the server started is covered", async (t) => {
    const label = uniqueName("spam-");
    const veteran = await Account.create("veteran");
    const watcher = await startWatcher(t, { labels: [label] });
    // Once this has been acted on, the PDS's accounts have been listed.
    await applyLabel(veteran, label);
    await watcher.outcome(veteran, 1);

    const newcomer = await Account.create("newcomer");
    await applyLabel(newcomer, label);
    assert.deepEqual(await watcher.outcome(newcomer, 1), ALL_DONE);
    assert.deepEqual(await broadcastStatuses(newcomer), ["active", "takendown"]);
  });

  test("a DID that only claims the PDS is not broadcast as deleted", async (t) => {
    const label = uniqueName("spam-");
    const stranger = await createDidAndKey({
      plcUrl: network.plc.url,
      handle: "stranger.test",
      pds: network.pds.url,
    });
    const watcher = await startWatcher(t, { labels: [label] });

    await applyLabel(stranger, label);
    assert.deepEqual(await watcher.outcome(stranger, 1), {});
    assert.deepEqual(await broadcastStatuses(stranger), []);
    assert.deepEqual(await tagChanges(stranger, TAG), []);
    assert.deepEqual(await watcher.inbox(), []);

    // The PDS does have the flaw that this guards against.
    await takeDown(stranger, "careless");
    assert.deepEqual(await broadcastStatuses(stranger), ["deleted"]);
  });

  test("a held takedown is dropped if its account has left the PDS by its release", async (t) => {
    const label = uniqueName("spam-");
    const first = await Account.create("first");
    const leaver = await Account.create("leaver");
    const watcher = await startWatcher(t, { labels: [label], takedownsPerHour: 1 });
    await applyLabel(first, label);
    await watcher.outcome(first, 1);
    await applyLabel(leaver, label);
    const held = (await watcher.actionsTried(leaver, 1)).filter(({ state }) => state === "HELD");
    assert.deepEqual(statesByKind(held), { TAKEDOWN: "HELD" });

    await deleteAccount(leaver);
    const statuses = await broadcastStatuses(leaver);
    await watcher.server.queryAsAdmin(`mutation { retryActions(ids: ["${held[0].id}"]) }`);
    // It may also leave the queue, as those on strangers do.
    const { TAKEDOWN = "SKIPPED" } = await watcher.outcome(leaver, 1);
    assert.equal(TAKEDOWN, "SKIPPED");
    assert.deepEqual(await broadcastStatuses(leaver), statuses);
  });

  test("history is logged, and fires only a rule that asks for it", async (t) => {
    const label = uniqueName("spam-");
    const account = await Account.create("old");
    await applyLabel(account, label);

    const cautious = await startWatcher(t, { labels: [label] });
    assert.deepEqual(await cautious.outcome(account, 1), {});
    assert.deepEqual(await broadcastStatuses(account), ["active"]);
    assert.deepEqual(await tagChanges(account, TAG), []);
    assert.deepEqual(await cautious.inbox(), []);

    const eager = await startWatcher(t, { labels: [label], history: true });
    assert.deepEqual(await eager.outcome(account, 1), ALL_DONE);
    assert.deepEqual(await broadcastStatuses(account), ["active", "takendown"]);
  });

  test("a label that Ozone repeats under a new seq fires once", async (t) => {
    const label = uniqueName("spam-");
    const account = await Account.create("twice");
    const watcher = await startWatcher(t, { labels: [label] });
    await applyLabel(account, label);
    assert.deepEqual(await watcher.outcome(account, 1), ALL_DONE);

    await applyLabel(account, label);
    assert.deepEqual(await watcher.outcome(account, 2), {});
    assert.equal((await watcher.inbox()).length, 1);
  });

  test("a takedown and a tag last until no label demands them", async (t) => {
    const labels = [uniqueName("spam-"), uniqueName("rude-")];
    const account = await Account.create("both");
    const watcher = await startWatcher(t, { labels });
    await applyLabel(account, labels[0]);
    await applyLabel(account, labels[1]);
    await watcher.outcome(account, 2);

    await negateLabel(account, labels[0]);
    await watcher.outcome(account, 3);
    assert.deepEqual(await broadcastStatuses(account), ["active", "takendown"]);
    assert.equal((await tagChanges(account, TAG)).at(-1), "+");

    await negateLabel(account, labels[1]);
    await watcher.outcome(account, 4);
    assert.deepEqual(await broadcastStatuses(account), ["active", "takendown", "active"]);
    assert.equal((await tagChanges(account, TAG)).at(-1), "-");
  });

  test("an administrator's own takedown is neither replaced nor lifted", async (t) => {
    const label = uniqueName("spam-");
    const account = await Account.create("banned");
    await takeDown(account, "court order");
    const watcher = await startWatcher(t, { labels: [label] });

    await applyLabel(account, label);
    assert.deepEqual(await watcher.outcome(account, 1), { ...ALL_DONE, TAKEDOWN: "SKIPPED" });
    await negateLabel(account, label);
    assert.deepEqual(await watcher.outcome(account, 2), { ...ALL_DONE, TAKEDOWN: "SKIPPED" });
    assert.equal(await takedownRef(account), "court order");
  });

  test("mail goes over implicit TLS", async (t) => {
    const label = uniqueName("spam-");
    const account = await Account.create("mailed");
    const watcher = await startWatcher(t, { labels: [label], tls: "tls" });
    await applyLabel(account, label);
    assert.deepEqual(await watcher.outcome(account, 1), ALL_DONE);
    assert.equal((await watcher.inbox()).length, 1);
  });

  test("a mail server with an untrusted certificate gets nothing and delays nothing", async (t) => {
    const label = uniqueName("spam-");
    const account = await Account.create("unmailed");
    const env = { SSL_CERT_FILE: undefined };
    const watcher = await startWatcher(t, { labels: [label], tls: "starttls", env });
    await applyLabel(account, label);
    const actions = await watcher.actionsTried(account, 1);
    assert.deepEqual(statesByKind(actions), { ...ALL_DONE, EMAIL: "FAILING" });
    assert.match(String(actions.find(({ kind }) => kind === "EMAIL")?.detail), /certificate/i);
    assert.deepEqual(await watcher.inbox(), []);
  });

  test("refused passwords show as failing actions, and are never revealed", async (t) => {
    const label = uniqueName("spam-");
    const account = await Account.create("spared");
    const wrong = "not-the-password";
    const env = { PDS_PASSWORD: wrong, OZONE_PASSWORD: wrong, SMTP_PASSWORD: wrong };
    const watcher = await startWatcher(t, { labels: [label], tls: "starttls", env });
    await applyLabel(account, label);
    const actions = await watcher.actionsTried(account, 1);
    assert.deepEqual(statesByKind(actions), {
      TAKEDOWN: "FAILING",
      TAG: "FAILING",
      EMAIL: "FAILING",
    });
    assert.doesNotMatch(JSON.stringify(actions) + watcher.server.output(), new RegExp(wrong));
  });
});

/** @param {Server} server */
async function latestTexts(server) {
  const { latest } = await server.query("{ latest { nodes { text } } }");
  return latest.nodes.map((/** @type {{text: string}} */ { text }) => text);
}
