// The real Ozone, as a moderator sees it.

import { ToolsOzoneModerationDefs } from "@atproto/api";

import { network } from "./network.js";

/** @import { RecordRef } from "./account.js" */
/** @typedef {{did: string} | RecordRef} Subject */

export const LABELER = network.ozone.ctx.cfg.service.did;

const moderator = network.ozone.getModClient();

/**
 * @param {Subject} subject
 * @param {string} value
 */
export function applyLabel(subject, value) {
  return changeLabels(subject, { createLabelVals: [value], negateLabelVals: [] });
}

/**
 * @param {Subject} subject
 * @param {string} value
 */
export function negateLabel(subject, value) {
  return changeLabels(subject, { createLabelVals: [], negateLabelVals: [value] });
}

/**
 * Each addition (`+`) and removal (`-`) of a tag on an account, oldest first.
 * @param {{did: string}} account
 * @param {string} tag
 */
export async function tagChanges({ did }, tag) {
  const { events } = await moderator.queryEvents({ subject: did, sortDirection: "asc" });
  return events.flatMap(({ event }) => {
    if (!ToolsOzoneModerationDefs.isModEventTag(event)) {
      return [];
    }
    const added = event.add.includes(tag) ? ["+"] : [];
    const removed = event.remove.includes(tag) ? ["-"] : [];
    return [...added, ...removed];
  });
}

/**
 * @param {Subject} subject
 * @param {{createLabelVals: string[], negateLabelVals: string[]}} change
 */
async function changeLabels(subject, change) {
  await moderator.emitEvent({
    event: { $type: "tools.ozone.moderation.defs#modEventLabel", ...change },
    subject:
      "did" in subject
        ? { $type: "com.atproto.admin.defs#repoRef", did: subject.did }
        : { $type: "com.atproto.repo.strongRef", uri: subject.uri, cid: subject.cid },
  });
}
