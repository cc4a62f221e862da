import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { createInterface } from "node:readline";

export const TARGET_DIR = path.resolve(import.meta.dirname, "../../target");

const READY_TIMEOUT_MS = 120_000;

/**
 * Starts `feedloom demo` on a free port, and waits until it prints the playground's URL.
 * @returns {Promise<{playgroundUrl: string, stop: () => Promise<void>}>}
 */
export async function startDemo() {
  const binary = process.env.FEEDLOOM_BIN ?? path.join(TARGET_DIR, "debug/feedloom");
  const demo = spawn(binary, ["demo", "--listen", "127.0.0.1:0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  await once(demo, "spawn");
  const exited = once(demo, "exit");
  const stop = async () => {
    demo.kill();
    await exited;
  };

  const signal = AbortSignal.timeout(READY_TIMEOUT_MS);
  const lines = createInterface({ input: demo.stdout, signal });
  for await (const line of lines) {
    const [playgroundUrl] = line.match(/http:\/\/127\.0\.0\.1:\d+\/playground/) ?? [];
    if (playgroundUrl) {
      // Discard later output, or a full pipe would block the server.
      lines.close();
      demo.stdout.resume();
      return { playgroundUrl, stop };
    }
  }
  await stop();
  throw new Error(`${binary} did not print the playground's URL`);
}
