// Events whose order in a feed is the order in which they were made.

let clock = Date.parse("2024-01-01T00:00:00Z");

/**
 * @param {string} kind
 * @param {object} fields
 */
export function event(kind, fields) {
  clock += 1000;
  return { [kind]: { at: new Date(clock).toISOString(), ...fields } };
}

/**
 * By default it is Ann's, and its text is its id.
 * @param {string} id
 * @param {object} [fields]
 */
export function post(id, fields) {
  return event("post", { id, author: "ann", text: id, ...fields });
}

/**
 * @param {string} prefix
 * @param {number} count
 */
export function numbered(prefix, count) {
  return Array.from({ length: count }, (_, index) => `${prefix}${index + 1}`);
}
