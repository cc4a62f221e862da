// Types of the globals that the playground's third-party scripts define.
// `React` comes from @types/react.

import type * as toolkit from "@graphiql/toolkit";

declare global {
  type Fetcher = toolkit.Fetcher;

  const ReactDOM: typeof import("react-dom/client");
  const graphqlWs: typeof import("graphql-ws/client");
  const GraphiQL: typeof import("graphiql").GraphiQL & {
    createFetcher: typeof toolkit.createGraphiQLFetcher;
  };
}
