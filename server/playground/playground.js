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

/**
 * The tab that a link such as `playground#query=…&variables=…` asks for. It is opened, not run.
 * @returns {{query: string, variables: string} | undefined}
 */
function linkedTab() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const query = fragment.get("query");
  return query ? { query, variables: fragment.get("variables") ?? "" } : undefined;
}

// GraphiQL chooses its tabs only as it starts.
addEventListener("hashchange", () => linkedTab() && location.reload());

const linked = linkedTab();
/** @type {string[]} */
const examples = await (await fetch("playground/examples.json")).json();
const container = /** @type {HTMLElement} */ (document.getElementById("playground"));

ReactDOM.createRoot(container).render(
  React.createElement(
    GraphiQL,
    {
      fetcher,
      // GraphiQL adds `query` to stored tabs, but on a first visit it opens the first default.
      ...linked,
      defaultTabs: [...(linked ? [linked] : []), ...examples.map((query) => ({ query }))],
      defaultEditorToolsVisibility: "variables",
    },
    React.createElement(GraphiQL.Logo, null, "Feedloom"),
  ),
);
