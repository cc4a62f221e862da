// The PLC directory, PDS, AppView and Ozone that all tests share.

import "./loopback.js";
import { scratchDatabase } from "./scratch.js";

import { after } from "node:test";

import { TestNetwork } from "@atproto/dev-env";

export { ADMIN_PASSWORD } from "@atproto/dev-env";

// It must be set, but nothing connects to it.
process.env.REDIS_HOST = "unused.invalid";

export const network = await TestNetwork.create({
  dbPostgresUrl: scratchDatabase(),
  dbPostgresSchema: "test",
});

after(() => network.close());
