import { once } from "node:events";
import net from "node:net";

import { LOOPBACK } from "./loopback.js";

/**
 * Listens on any free port, and returns it.
 * @param {net.Server} server
 */
export async function listen(server) {
  await once(server.listen(0, LOOPBACK), "listening");
  return /** @type {net.AddressInfo} */ (server.address()).port;
}

/**
 * For a program that cannot choose its own ports.
 * @param {number} count
 */
export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => net.createServer());
  const ports = await Promise.all(servers.map(listen));
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}
