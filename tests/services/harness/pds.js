// The real PDS, as its administrator sees it.

import { network } from "./network.js";

const { admin } = network.pds.getAgent().com.atproto;
const asAdmin = { headers: network.pds.adminAuthHeaders() };

/**
 * The `ref` of the account's takedown, or null if it is not taken down.
 * @param {{did: string}} account
 */
export async function takedownRef({ did }) {
  const { takedown } = (await admin.getSubjectStatus({ did }, asAdmin)).data;
  return takedown?.applied ? (takedown.ref ?? "") : null;
}

/**
 * @param {{did: string}} account
 * @param {string} ref
 */
export async function takeDown({ did }, ref) {
  const subject = { $type: "com.atproto.admin.defs#repoRef", did };
  await admin.updateSubjectStatus({ subject, takedown: { applied: true, ref } }, asAdmin);
}

/** @param {{did: string}} account */
export async function deleteAccount({ did }) {
  await admin.deleteAccount({ did }, asAdmin);
}

/**
 * Each status that the PDS's event stream holds for a DID, oldest first. Creating an account
 * sends `active`, and every call to change a takedown sends one more, even a repeated call.
 * @param {{did: string}} account
 */
export async function broadcastStatuses({ did }) {
  const events = await network.pds.ctx.sequencer.requestSeqRange({});
  return events.flatMap(({ type, evt }) =>
    type === "account" && evt.did === did ? [evt.status ?? "active"] : [],
  );
}
