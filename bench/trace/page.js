// How long a trace of 200,000 events takes to become a page and to open, and how it pans.
import { statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "../../tests/trace/browser.js";
import {
  REPETITIONS,
  chain,
  clweave,
  median,
  quantile,
  reportOf,
  scratch,
  spread,
} from "./command.js";

/** Each step is two launches, two downloads and two uploads. */
const STEPS = Math.ceil(200000 / 6);

/**
 * Runs in the page: pans by a turn of the wheel in every frame, and returns the frames' lengths.
 * @param {Element} plot
 */
async function panFrames(plot) {
  /** @type {number[]} */
  const times = [];
  for (let frame = 0; frame < 120; frame++) {
    plot.dispatchEvent(new WheelEvent("wheel", { deltaX: frame < 60 ? 5 : -5, cancelable: true }));
    await new Promise(requestAnimationFrame);
    times.push(performance.now());
  }
  return times.slice(1).map((time, frame) => time - times[frame]);
}

const devices = ["--devices", "cpu/2", "--no-zero-copy"];
clweave([...chain({ steps: STEPS, parts: 2 }), ...devices, "--trace", "long.json"]);
const megabytes = (/** @type {string} */ name) =>
  Math.round(statSync(join(scratch, name)).size / 1e6);
console.log(`A trace of ${reportOf("long.json").events} events, ${megabytes("long.json")} MB`);

const browser = await launchBrowser();
const [writing, opening, both] = [0, 0, 0].map(() => /** @type {number[]} */ ([]));
for (let repetition = 1; repetition <= REPETITIONS; repetition++) {
  const page = await browser.newPage({ viewport: { width: 1600, height: 1000 } });
  const written = clweave(["report", "long.json", "-o", "long.html"]).seconds;
  const start = performance.now();
  await page.goto(pathToFileURL(join(scratch, "long.html")).href);
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  const opened = (performance.now() - start) / 1000;
  writing.push(written);
  opening.push(opened);
  both.push(written + opened);

  for (let zoom = 2; repetition === REPETITIONS && zoom <= 8192; zoom *= 2) {
    await page.press("#plot", "+");
    if (Math.log2(zoom) % 3 === 1) {
      const frames = await page.locator("#plot").evaluate(panFrames);
      const [usual, slow] = [median(frames), quantile(frames, 0.95)].map((time) => time.toFixed(1));
      console.log(`  panning at ${zoom}x: ${usual} ms a frame, 95% within ${slow} ms`);
    }
  }
  await page.close();
}
await browser.close();
console.log(`  clweave report -o: ${spread(writing, "s")}, ${megabytes("long.html")} MB`);
console.log(`  the page, until drawn: ${spread(opening, "s")}`);
console.log(`  both: ${spread(both, "s")}; the target is under 3 s`);
