/** @import { Operation } from "./types.js" */

const TIMEOUT_MS = 30_000;

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {string} [code] The error's `extensions.code`, if the server answered.
   */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {Operation} operation
 * @param {string} accept
 * @param {AbortSignal} signal
 */
export function send(operation, accept, signal) {
  const headers = { "content-type": "application/json", accept };
  return fetch("graphql", { method: "POST", headers, body: JSON.stringify(operation), signal });
}

/**
 * Returns a query's `data`, or throws an `ApiError`.
 * @param {Operation} operation
 * @returns {Promise<any>}
 */
export async function request(operation) {
  const response = await send(operation, "application/json", AbortSignal.timeout(TIMEOUT_MS)).catch(
    () => Promise.reject(new ApiError("The server cannot be reached. Is it still running?")),
  );
  const body = await response.json().catch(() => null);
  if (!body?.data && !body?.errors) {
    throw new ApiError(`The server answered with status ${response.status} and no data.`);
  }
  return dataOf(body);
}

/** @param {{data?: any, errors?: {message: string, extensions?: {code?: string}}[]}} result */
export function dataOf({ data, errors }) {
  if (errors?.length) {
    throw new ApiError(errors[0].message, errors[0].extensions?.code);
  }
  return data;
}
