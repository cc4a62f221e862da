// URLs are relative to the page, so a proxy may change the scheme, host and path prefix.
const httpUrl = new URL("graphql", location.href).href;
const socketUrl = httpUrl.replace(/^http/, "ws");

/**
 * Sends queries over HTTP and subscriptions over a WebSocket.
 * @param {Parameters<Fetcher>[0]} operation
 * @param {Parameters<Fetcher>[1]} options
 * @returns {ReturnType<Fetcher>}
 */
function fetcher(operation, options) {
  // A client per operation, because a socket takes the tab's headers only as it opens.
  const wsClient = graphqlWs.createClient({ url: socketUrl, connectionParams: options?.headers });
  const send = GraphiQL.createFetcher({ url: httpUrl, wsClient, enableIncrementalDelivery: false });
  return send(operation, options);
}

/** @type {string[]} */
const examples = await (await fetch("playground/examples.json")).json();
const container = /** @type {HTMLElement} */ (document.getElementById("playground"));

ReactDOM.createRoot(container).render(
  React.createElement(
    GraphiQL,
    {
      fetcher,
      defaultTabs: examples.map((query) => ({ query })),
      defaultEditorToolsVisibility: "variables",
    },
    React.createElement(GraphiQL.Logo, null, "Feedloom"),
  ),
);
