// The small ways of showing an account.

import { el } from "./dom.js";
import { externalImage } from "./external.js";
import { routeTo } from "./routes.js";

/** @import { Account } from "./types.js" */

/** @param {Account} account */
export function nameOf(account) {
  return account.displayName?.trim() || account.handle || account.ref;
}

/** @param {Account} account */
export function handleOf(account) {
  return account.handle ? `@${account.handle}` : account.ref;
}

/**
 * Gives an element the colour that is always this account's.
 * @param {HTMLElement} element
 * @param {Account} account
 */
export function tinted(element, account) {
  const hue = [...account.ref].reduce((sum, char) => (sum * 31 + char.charCodeAt(0) * 47) % 359, 0);
  element.style.setProperty("--hue", String(hue));
  return element;
}

/**
 * Its picture, over an initial that shows if there is none.
 * @param {Account} account
 */
export function avatar(account) {
  const [initial] = nameOf(account).toUpperCase();
  const picture = externalImage(account.avatarUrl, "");
  return tinted(el("span", { class: "avatar", "aria-hidden": "true" }, initial, picture), account);
}

/**
 * `bdi` keeps a right-to-left name from reordering what is around it.
 * @param {Account} account
 */
export function names(account) {
  const handle = el("bdi", { class: "handle" }, handleOf(account));
  return el("span", { class: "names" }, el("bdi", { class: "name" }, nameOf(account)), " ", handle);
}

/** @param {Account} account */
export function accountRow(account) {
  return el(
    "a",
    { class: "account-row", href: routeTo("profile", account.ref) },
    avatar(account),
    names(account),
    account.bio && el("span", { class: "bio", dir: "auto" }, account.bio),
  );
}
