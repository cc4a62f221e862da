import { setTimeout } from "node:timers/promises";

export const PATIENCE_MS = 30_000;
const POLL_INTERVAL_MS = 50;

/**
 * Repeats `check` until it stops throwing, and fails with its last error if it never does.
 * @template T
 * @param {() => T | Promise<T>} check
 * @returns {Promise<T>}
 */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
    }
    await setTimeout(POLL_INTERVAL_MS);
  }
}
