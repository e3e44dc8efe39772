// Starts headless Chromium, for the report page's test and its benchmark.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** The browser that CHROMIUM names, or else the one on the PATH. */
export function launchBrowser() {
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"));
  return chromium.launch({
    executablePath: process.env.CHROMIUM || onPath.find(existsSync),
    args: ["--disable-gpu", "--disable-quic"],
  });
}
