// Routes live in the fragment, so the page works under any path prefix.

/** @typedef {{section: string, subject: string, options: URLSearchParams}} Route */

/**
 * @param {string} section
 * @param {string} [subject] A name or a reference.
 * @param {Record<string, string>} [options]
 */
export function routeTo(section, subject, options) {
  const path = subject ? `${section}/${encodeURIComponent(subject)}` : section;
  return options ? `#/${path}?${new URLSearchParams(options)}` : `#/${path}`;
}

/** @returns {Route} */
export function currentRoute() {
  const [, section, subject, options] = location.hash.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)/) ?? [];
  return {
    section: section || "hot",
    subject: decodeLeniently(subject ?? ""),
    options: new URLSearchParams(options),
  };
}

/** @param {string} text */
function decodeLeniently(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
