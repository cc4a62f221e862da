import { spawn } from "node:child_process";
import { once } from "node:events";

/** @import { TestContext } from "node:test" */

/**
 * Runs a program until the test ends, and shows its output if the test fails.
 * @param {TestContext} test
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 */
export async function startDaemon(test, program, args, env) {
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => (output += text));
  }
  await once(child, "spawn");
  const closed = once(child, "close");

  /** Stops it as a crash would, with no chance to clean up. */
  async function kill() {
    child.kill("SIGKILL");
    await closed;
  }

  test.after(async () => {
    await kill();
    // Node's type definitions lack `passed`.
    if ("passed" in test && !test.passed) {
      test.diagnostic(`${program} printed:\n${output}`);
    }
  });
  return { kill, output: () => output };
}
