import { once } from "node:events";
import http from "node:http";
import { pipeline } from "node:stream";

const PREFIX = "/behind/proxy/";

/**
 * Serves `target` under a path prefix. Between `cut` and `mend` it drops every connection.
 * @param {string} target
 */
export async function startProxy(target) {
  let isCut = false;
  const proxy = http.createServer((request, response) => {
    const { url, method, headers } = request;
    if (isCut) return response.destroy();
    if (!url.startsWith(PREFIX)) return response.writeHead(404).end();
    const upstream = http.request(target + url.slice(PREFIX.length), { method, headers }, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {}),
    );
    upstream.on("error", () => response.destroy());
    request.pipe(upstream);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${proxy.address().port}${PREFIX}`,
    cut() {
      isCut = true;
      proxy.closeAllConnections();
    },
    mend() {
      isCut = false;
    },
    stop() {
      proxy.close().closeAllConnections();
    },
  };
}
