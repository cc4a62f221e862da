import assert from "node:assert/strict";
import net from "node:net";

import { LOOPBACK } from "./loopback.js";
import { listen } from "./ports.js";
import { eventually } from "./wait.js";

/** @import { TestContext } from "node:test" */
/** @typedef {{part: "request" | "answer", marker: string, sprung: boolean}} Trap */

/**
 * Starts a TCP proxy that can freeze one exchange, so that a client can be killed within it.
 * @param {TestContext} test
 * @param {number} serverPort
 */
export async function startProxy(test, serverPort) {
  /** @type {Trap | undefined} */
  let armed;

  const proxy = net.createServer((client) => {
    const server = net.connect(serverPort, LOOPBACK);
    /** @type {Trap | undefined} */
    let trap;
    let request = "";

    client.on("data", (bytes) => {
      request += bytes.toString("latin1");
      if (armed && request.includes(armed.marker)) {
        [trap, armed] = [armed, undefined];
      }
      if (trap?.part === "request") {
        trap.sprung = true;
      } else {
        server.write(bytes);
      }
    });
    server.on("data", (bytes) => {
      request = "";
      if (trap) {
        trap.sprung = true;
      } else {
        client.write(bytes);
      }
    });
    client.on("error", () => server.destroy()).on("close", () => server.destroy());
    server.on("error", () => client.destroy()).on("close", () => client.end());
  });
  test.after(() => void proxy.close());

  /**
   * Withholds the next request that contains `marker`, or its answer. Resolves once it has.
   * @param {Trap["part"]} part
   * @param {string} marker
   */
  function hold(part, marker) {
    const trap = { part, marker, sprung: false };
    armed = trap;
    return eventually(() => assert.ok(trap.sprung, `no ${part} for ${JSON.stringify(marker)}`));
  }

  return { port: await listen(proxy), hold };
}
