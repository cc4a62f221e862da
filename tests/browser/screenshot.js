// `npm run screenshot` remakes docs/reader.png from the demo's simulated network.

import path from "node:path";

import { launchBrowser, openPage } from "./browser.js";
import { startDemo } from "./demo.js";

const demo = await startDemo();
const browser = await launchBrowser();
try {
  const { page } = await openPage(browser, demo.readerUrl, { viewport: { width: 1160, height: 660 } });
  // By then the chart has most of its minute.
  await page.getByRole("button", { name: /^[3-9]\d new posts$/ }).waitFor({ timeout: 180_000 });
  await page.screenshot({ path: path.resolve(import.meta.dirname, "../../docs/reader.png") });
} finally {
  await Promise.all([browser.close(), demo.stop()]);
}
