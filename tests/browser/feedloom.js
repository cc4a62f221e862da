// Runs the binary under test.

import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { createInterface } from "node:readline";

export const TARGET_DIR = path.resolve(import.meta.dirname, "../../target");

const READY_TIMEOUT_MS = 120_000;

/**
 * Starts a command that serves on a free port, and waits until it prints the playground's URL.
 * @param {string[]} args
 * @param {Record<string, string>} [variables]
 * @returns {Promise<{readerUrl: string, playgroundUrl: string, stop: () => Promise<void>}>}
 */
export async function startFeedloom(args, variables) {
  const binary = process.env.FEEDLOOM_BIN ?? path.join(TARGET_DIR, "debug/feedloom");
  const server = spawn(binary, [...args, "--listen", "127.0.0.1:0"], {
    stdio: ["ignore", "pipe", "inherit"],
    env: { ...process.env, ...variables },
  });
  await once(server, "spawn");
  const exited = once(server, "exit");
  const stop = async () => {
    server.kill();
    await exited;
  };

  const signal = AbortSignal.timeout(READY_TIMEOUT_MS);
  const lines = createInterface({ input: server.stdout, signal });
  for await (const line of lines) {
    const [playgroundUrl] = line.match(/http:\/\/127\.0\.0\.1:\d+\/playground/) ?? [];
    if (playgroundUrl) {
      // Discard later output, or a full pipe would block the server.
      lines.close();
      server.stdout.resume();
      return { readerUrl: new URL("/", playgroundUrl).href, playgroundUrl, stop };
    }
  }
  await stop();
  throw new Error(`${binary} did not print the playground's URL`);
}
