// Whose following and mentions to show.

import { request } from "./api.js";
import { ACCOUNT, ACTIVE_AUTHORS } from "./queries.js";

/** @import { Account } from "./types.js" */

/** Servers behind one proxy share an origin, and so its storage. */
const STORAGE_KEY = `feedloom:account:${location.pathname}`;

/** @type {string | null} */
let chosenRef = null;
try {
  chosenRef = localStorage.getItem(STORAGE_KEY);
} catch {
  // Storage is turned off, so nothing was remembered.
}

/** @param {Account} account */
export function chooseAccount({ ref }) {
  chosenRef = ref;
  try {
    localStorage.setItem(STORAGE_KEY, ref);
  } catch {
    // Storage is turned off, so the choice lasts until a reload.
  }
}

/**
 * The remembered account if it still exists, or else a suggested one.
 * @returns {Promise<Account | undefined>}
 */
export async function chosenAccount() {
  const remembered = chosenRef && (await request({ query: ACCOUNT, variables: { ref: chosenRef } })).account;
  if (remembered) return remembered;
  const [suggested] = await suggestedAccounts();
  chosenRef = suggested?.ref ?? null;
  return suggested;
}

/**
 * Trending authors, led by those who follow most and so have the fullest feeds.
 * @returns {Promise<Account[]>}
 */
export async function suggestedAccounts() {
  /** @type {{trending: {nodes: {author: Account & {followingCount: number}}[]}}} */
  const { trending } = await request({ query: ACTIVE_AUTHORS, variables: {} });
  const authors = new Map(trending.nodes.map(({ author }) => [author.ref, author]));
  return [...authors.values()].sort((a, b) => b.followingCount - a.followingCount).slice(0, 6);
}
