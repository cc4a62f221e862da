// Confines this process to loopback. Left alone, the services listen on every interface, and
// try to reach the hosts that their placeholder accounts name.

import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import net from "node:net";

export const LOOPBACK = "127.0.0.1";

/** @type {Map<string, string>} */
const localOrigins = new Map();

/**
 * Sends this process's fetches for a public origin to a local one, as DNS and a proxy would.
 * @param {string} publicOrigin
 * @param {string} localOrigin
 */
export function routeOrigin(publicOrigin, localOrigin) {
  localOrigins.set(publicOrigin, localOrigin);
}

/** @param {string} host */
function refusal(host) {
  return Object.assign(new Error(`${host} is not on loopback`), { code: "ENOTFOUND" });
}

function listenOnLoopback() {
  net.Server.prototype.listen = new Proxy(net.Server.prototype.listen, {
    apply(listen, server, args) {
      const port = typeof args[0] === "object" ? args[0].port : args[0];
      const onListening = args.find((arg) => typeof arg === "function");
      return Reflect.apply(listen, server, [{ port, host: LOOPBACK }, onListening]);
    },
  });
}

function connectOnlyToLoopback() {
  net.Socket.prototype.connect = new Proxy(net.Socket.prototype.connect, {
    apply(connect, socket, args) {
      // `net.connect` passes its arguments as one array.
      const [first, second] = args.flat();
      const host = typeof first === "object" ? first.host : second;
      if (typeof host !== "string" || ["localhost", LOOPBACK].includes(host)) {
        return Reflect.apply(connect, socket, args);
      }
      // Later, so that the caller can first listen for the error.
      setImmediate(() => socket.destroy(refusal(host)));
      return socket;
    },
  });
}

/** Handles are looked up by TXT record, which opens no socket that Node shows. */
function refuseTxtQueries() {
  /** @param {string} name */
  const refuse = (name) => Promise.reject(refusal(name));
  dns.promises.resolveTxt = refuse;
  dns.promises.Resolver.prototype.resolveTxt = refuse;
  syncBuiltinESMExports();
}

function followLocalOrigins() {
  const directFetch = globalThis.fetch;
  globalThis.fetch = (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    const localOrigin = localOrigins.get(url.origin);
    if (localOrigin === undefined) {
      return directFetch(input, init);
    }
    return directFetch(localOrigin + url.pathname + url.search, new Request(input, init));
  };
}

dns.setDefaultResultOrder("ipv4first");
listenOnLoopback();
connectOnlyToLoopback();
refuseTxtQueries();
followLocalOrigins();
