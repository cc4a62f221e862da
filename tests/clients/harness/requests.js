/** A `fetch` that notes each request's method, and whether it carried the query's text. */
export function recordRequests() {
  /** @type {string[]} */
  const requests = [];
  /** @type {typeof fetch} */
  const recordingFetch = (url, init) => {
    const hasQuery = init?.body
      ? Boolean(JSON.parse(String(init.body)).query)
      : new URL(String(url)).searchParams.has("query");
    requests.push(`${init?.method} ${hasQuery ? "query" : "hash"}`);
    return fetch(url, init);
  };
  return { requests, fetch: recordingFetch };
}
