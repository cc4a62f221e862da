// Usage: node serve.js DATABASE_URL. Prints its address once every worker listens.

import cluster from "node:cluster";
import { createServer } from "node:http";
import { availableParallelism } from "node:os";

import { LOOPBACK } from "../../../../tests/services/harness/loopback.js";

// As Feedloom has a thread for each core.
const WORKERS = availableParallelism();

function superviseWorkers() {
  let listening = 0;
  cluster.on("listening", (_, { port }) => {
    if (++listening === WORKERS) {
      console.log(`${LOOPBACK}:${port}`);
    }
  });
  cluster.on("exit", () => process.exit(1));
  for (let worker = 0; worker < WORKERS; worker++) {
    cluster.fork();
  }
}

async function serve() {
  const { postgraphile } = await import("postgraphile");
  const { grafserv } = await import("postgraphile/grafserv/node");
  const { preset } = await import("./preset.js");
  const instance = postgraphile(preset(process.argv[2]));
  const server = createServer({ keepAliveTimeout: 0 });
  await instance.createServ(grafserv).addTo(server);
  await instance.getSchema();
  server.listen(0, LOOPBACK);
}

if (cluster.isPrimary) {
  superviseWorkers();
} else {
  await serve();
}
