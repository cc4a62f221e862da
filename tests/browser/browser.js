import { chromium } from "playwright-core";
import which from "which";

/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */

/**
 * Starts `$CHROMIUM`, or else the `chromium` on the PATH, cut off from the internet.
 * @returns {Promise<Browser>}
 */
export async function launchBrowser() {
  return chromium.launch({
    executablePath: await which(process.env.CHROMIUM ?? "chromium"),
    args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}

/**
 * Opens `url` with empty storage. `problems` collects errors and requests to any other host.
 * @param {Browser} browser
 * @param {string} url
 * @param {BrowserContextOptions} [device]
 * @returns {Promise<{page: Page, problems: string[]}>}
 */
export async function openPage(browser, url, device) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...device });
  /** @type {string[]} */
  const problems = [];

  /** @param {{url: () => string}} request */
  const checkHost = (request) => {
    if (new URL(request.url()).host !== new URL(url).host) {
      problems.push(`request to ${request.url()}`);
    }
  };
  page.on("request", checkHost);
  page.on("websocket", checkHost);
  page.on("pageerror", (error) => problems.push(`uncaught: ${error.message}`));
  page.on("console", (message) => {
    if (message.type() === "error") {
      problems.push(`console: ${message.text()}`);
    }
  });

  await page.goto(url);
  return { page, problems };
}
