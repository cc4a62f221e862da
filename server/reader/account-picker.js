import { avatar, names } from "./account.js";
import { request } from "./api.js";
import { suggestedAccounts } from "./chosen-account.js";
import { button, el, fill } from "./dom.js";
import { noun } from "./format.js";
import { ACCOUNTS_BY_PREFIX } from "./queries.js";

/** @import { Account } from "./types.js" */

/**
 * Shows an account, with a button to find another.
 * @param {Account} account
 * @param {(account: Account) => void} onPick
 */
export function accountPicker(account, onPick) {
  const change = button("button", () => openDialog(onPick), "Change account");
  return el("div", { class: "picker" }, avatar(account), names(account), change);
}

/** @param {(account: Account) => void} onPick */
function openDialog(onPick) {
  const input = el("input", { type: "search", placeholder: "Name or handle", autocomplete: "off", autocapitalize: "none" });
  const status = el("p", { role: "status" });
  const choices = el("div");
  const dialog = el(
    "dialog",
    { "aria-label": "Choose an account" },
    el("label", {}, "Find an account", input),
    status,
    choices,
    button("button", () => dialog.close(), "Cancel"),
  );

  /** @param {Account} account */
  const choice = (account) => {
    const pick = () => {
      dialog.close();
      onPick(account);
    };
    return button("account-row", pick, avatar(account), names(account));
  };
  const search = async () => {
    const typed = input.value;
    const { accounts, summary } = await findAccounts(typed.trim().replace(/^@/, ""));
    // Answers can arrive out of order.
    if (input.value !== typed) return;
    status.textContent = summary;
    fill(choices, ...accounts.map(choice));
  };

  input.addEventListener("input", search);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  search();
}

/**
 * @param {string} prefix
 * @returns {Promise<{accounts: Account[], summary: string}>}
 */
async function findAccounts(prefix) {
  try {
    if (!prefix) return { accounts: await suggestedAccounts(), summary: "Active now" };
    const { nodes } = (await request({ query: ACCOUNTS_BY_PREFIX, variables: { prefix } })).searchAccounts;
    return { accounts: nodes, summary: `${nodes.length || "No"} ${noun(nodes.length, "account")} found` };
  } catch (error) {
    return { accounts: [], summary: error instanceof Error ? error.message : String(error) };
  }
}
