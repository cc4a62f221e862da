// The service tests already install the AppView, which is too large to install twice.

import "../../../../tests/services/harness/loopback.js";

export { Database, RepoSubscription } from "../../../../tests/services/node_modules/@atproto/bsky/dist/index.js";
export { IdResolver } from "../../../../tests/services/node_modules/@atproto/identity/dist/index.js";
export { parseCid } from "../../../../tests/services/node_modules/@atproto/lex-data/dist/index.js";
export { WriteOpAction } from "../../../../tests/services/node_modules/@atproto/repo/dist/index.js";
export { MemoryRunner } from "../../../../tests/services/node_modules/@atproto/sync/dist/index.js";
export { AtUri } from "../../../../tests/services/node_modules/@atproto/syntax/dist/index.js";
