// Makes the page of a trace and handles it in headless Chromium, for the tests beside this file.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "./browser.js";

export const command = process.env.CLWEAVE_COMMAND;
export const stored = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
export const story = stored("format1.json");
export const folder = mkdtempSync(join(tmpdir(), "clweave-page-"));
let browser;

export const openBrowser = async () => (browser = await launchBrowser());

export async function closeBrowser() {
  await browser?.close();
  rmSync(folder, { recursive: true });
}

/** Runs `use` on the page of a trace, which must cause no error and fetch nothing. */
export async function withPage(
  use,
  { trace = story, name = "story.json", against, ...options } = {},
) {
  const [input, output] = [join(folder, name), join(folder, "page.html")];
  writeFileSync(input, trace);
  const comparing = against ? ["--against", join(folder, "other.json")] : [];
  writeFileSync(join(folder, "other.json"), against ?? "");
  execFileSync(command, ["report", input, "-o", output, ...comparing], { stdio: "pipe" });
  const viewport = { width: 1400, height: 1000 };
  const page = await browser.newPage({ viewport, offline: true, ...options });
  const mishaps = [];
  page.on("pageerror", (error) => mishaps.push(error.message));
  page.on("console", (message) => message.type() === "error" && mishaps.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || mishaps.push(request.url()));
  await page.goto(pathToFileURL(output).href);
  await use(page);
  await painted(page);
  await page.close();
  assert.deepEqual(mishaps, []);
}

export const painted = (page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(done)));
export const textOf = async (page, selector) =>
  (await page.innerText(selector)).replace(/\s+/g, " ").trim();
export const selection = (page) => textOf(page, "#details h3");

/** The times shown, in milliseconds. */
export async function shown(page) {
  const [, from, to] = (await textOf(page, "#range")).match(/^(\S+) ms to (\S+) ms$/);
  return [Number(from), Number(to)];
}

export async function assertShown(page, from, to) {
  const times = await shown(page);
  assert.ok(Math.abs(times[0] - from) < 0.3 && Math.abs(times[1] - to) < 0.3, String(times));
}

/** Where a time lies on the `nth` row that has this label. */
export async function pointAt(page, label, nth, milliseconds) {
  const row = await page.locator("#labels > div", { hasText: label }).nth(nth).boundingBox();
  const plot = await page.locator("#plot").boundingBox();
  const [from, to] = await shown(page);
  return [plot.x + (plot.width * (milliseconds - from)) / (to - from), row.y + row.height / 2];
}

/** The red, green, blue and alpha that the timeline has drawn at a point of the page. */
export async function pixelAt(page, [x, y]) {
  await painted(page);
  return page.locator("#plot").evaluate(
    (canvas, [left, top]) => {
      const box = canvas.getBoundingClientRect();
      return [...canvas.getContext("2d").getImageData(left - box.x, top - box.y, 1, 1).data];
    },
    [x, y],
  );
}

export async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
  }
}
