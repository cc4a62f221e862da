import { startFeedloom } from "./feedloom.js";

export { TARGET_DIR } from "./feedloom.js";

/** Starts `feedloom demo`, which serves a simulated network. */
export function startDemo() {
  return startFeedloom(["demo"]);
}
