// Uses the report page in headless Chromium, as a person would. It shows the run of story.c.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "./browser.js";

const story = readFileSync(new URL("format1.json", import.meta.url), "utf8");
const folder = mkdtempSync(join(tmpdir(), "clweave-page-"));
let browser;

/** Runs `use` on the page of a trace, which must cause no error and fetch nothing. */
async function withPage(use, { trace = story, name = "story.json", ...options } = {}) {
  const [input, output] = [join(folder, name), join(folder, "page.html")];
  writeFileSync(input, trace);
  execFileSync(process.env.CLWEAVE_COMMAND, ["report", input, "-o", output], { stdio: "pipe" });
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

const painted = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(done)));
const textOf = async (page, selector) =>
  (await page.innerText(selector)).replace(/\s+/g, " ").trim();
const selection = (page) => textOf(page, "#details h3");

/** The times shown, in milliseconds. */
async function shown(page) {
  const [, from, to] = (await textOf(page, "#range")).match(/^(\S+) ms to (\S+) ms$/);
  return [Number(from), Number(to)];
}

async function assertShown(page, from, to) {
  const times = await shown(page);
  assert.ok(Math.abs(times[0] - from) < 0.3 && Math.abs(times[1] - to) < 0.3, String(times));
}

/** Where a time lies on the `nth` row that has this label. */
async function pointAt(page, label, nth, milliseconds) {
  const row = await page.locator("#labels > div", { hasText: label }).nth(nth).boundingBox();
  const plot = await page.locator("#plot").boundingBox();
  const [from, to] = await shown(page);
  return [plot.x + (plot.width * (milliseconds - from)) / (to - from), row.y + row.height / 2];
}

/** The red, green, blue and alpha that the timeline has drawn at a point of the page. */
async function pixelAt(page, [x, y]) {
  await painted(page);
  return page.locator("#plot").evaluate(
    (canvas, [left, top]) => {
      const box = canvas.getBoundingClientRect();
      return [...canvas.getContext("2d").getImageData(left - box.x, top - box.y, 1, 1).data];
    },
    [x, y],
  );
}

async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
  }
}

describe("the report page", () => {
  before(async () => (browser = await launchBrowser()));
  after(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
  });

  it("opens with the findings and the tables", () =>
    withPage(async (page) => {
      assert.match(await textOf(page, "#findings"), /The GPU waited for uploads 19% of the run/);
      assert.match(await textOf(page, "#totals"), /Run time 100 ms Critical path 87.0 ms/);
      assert.equal(
        await textOf(page, "#idle tbody tr"),
        "Device 0 Test GPU 32% 32.0 ms 19% 19.0 ms 25% 25.0 ms 24% 24.0 ms 0% 0 s",
      );
      assert.match(await textOf(page, "#transfers"), /Device 0 → Device 1 1.00 MiB 1 200 MiB\/s/);
      assert.match(await textOf(page, "#memory"), /peak 6.00 MiB · budget 8.00 MiB · evicted 4.00/);
      await page.getByRole("button", { name: "Shortest" }).click();
      assert.deepEqual(await page.locator("#kernels td button").allInnerTexts(), [
        "sharpen",
        "blur",
        "side",
      ]);
    }));

  it("shows details on a click, and follows dependencies through barriers", () =>
    withPage(async (page) => {
      await page.mouse.click(...(await pointAt(page, "compute 0", 0, 40)));
      assert.match(
        await textOf(page, "#details"),
        /^first pass .* On the critical path Duration 20.0 ms Predicted 18.0 ms Why here earliest finish/,
      );
      await page.getByRole("group", { name: "Needed by" }).getByRole("button").click();
      assert.match(
        await textOf(page, "#details"),
        /^download b .* Box 0..1024, 256..512 Size 1.00 MiB .* For task sharpen/,
      );
      await page.mouse.click(...(await pointAt(page, "compute 0", 1, 70)));
      const waited = page.getByRole("group", { name: "Waited for" }).locator("button span");
      assert.deepEqual(await waited.allInnerTexts(), ["side", "upload b"]);
      await page.mouse.click(...(await pointAt(page, "compute 0", 1, 40)));
      assert.equal(await textOf(page, "#details"), "");
    }));

  it("zooms around the pointer, pans by dragging, and still hits what is drawn", () =>
    withPage(async (page) => {
      const [x, y] = await pointAt(page, "upload", 1, 58);
      await page.mouse.move(x, y);
      await page.mouse.wheel(0, -600);
      await page.locator("#range", { hasNotText: "100.0 ms" }).waitFor();
      const [from, to] = await shown(page);
      assert.ok(to - from < 20);
      assert.ok(Math.abs((await pointAt(page, "upload", 1, 58))[0] - x) < 10);

      const [target] = await pointAt(page, "upload", 1, 54);
      await page.mouse.down();
      await page.mouse.move(target, y, { steps: 3 });
      await page.mouse.up();
      await assertShown(page, from + 4, to + 4);
      assert.equal(await textOf(page, "#details"), "");
      await page.mouse.dblclick(target, y);
      assert.equal(await selection(page), "upload b");
      await assertShown(page, 50, 65);

      await page.getByRole("button", { name: "Zoom out" }).click();
      await assertShown(page, 42.5, 72.5);
      await page.getByRole("button", { name: "Whole run" }).click();
      await assertShown(page, 0, 100);
    }));

  it("shows the stretch that is marked in the overview", () =>
    withPage(async (page) => {
      const { x, y, width } = await page.locator("#overview").boundingBox();
      await page.mouse.move(x + width * 0.2, y + 10);
      await page.mouse.down();
      await page.mouse.move(x + width * 0.5, y + 10, { steps: 3 });
      await page.mouse.up();
      await assertShown(page, 20, 50);
      await page.mouse.click(x + width * 0.7, y + 10);
      await assertShown(page, 55, 85);
    }));

  it("names the cause of idle time and the memory under the pointer", () =>
    withPage(async (page) => {
      await page.mouse.move(...(await pointAt(page, "Device 0", 0, 20)));
      assert.equal(await textOf(page, "#tooltip"), "Device 0 Waiting for a transfer: 100%");
      await page.mouse.move(...(await pointAt(page, "bytes allocated", 0, 95)));
      assert.equal(await textOf(page, "#tooltip"), "Device 0 2.00 MiB allocated");
    }));

  it("dims what a search or the critical path leaves out", () =>
    withPage(async (page) => {
      const strong = async () => [
        (await pixelAt(page, await pointAt(page, "compute 0", 0, 48)))[3] === 255,
        (await pixelAt(page, await pointAt(page, "compute 0", 1, 19)))[3] === 255,
      ];
      assert.deepEqual(await strong(), [true, true]);
      await page.getByRole("button", { name: "Only critical path" }).click();
      assert.deepEqual(await strong(), [true, false]);
      await page.getByRole("button", { name: "Only critical path" }).click();
      await page.getByRole("button", { name: "side", exact: true }).click();
      assert.deepEqual(await strong(), [false, true]);

      await page.getByRole("searchbox").fill("BLUR");
      assert.equal(await textOf(page, "#matches"), "2 matches");
      await press(page, "Enter", "Enter");
      assert.equal(await selection(page), "second pass");
      assert.equal(await textOf(page, "#matches"), "2 of 2");
      await page.getByRole("button", { name: "Next match" }).click();
      assert.equal(await selection(page), "first pass");
    }));

  it("works by keyboard alone", () =>
    withPage(async (page) => {
      await press(page, "/", "Tab", "Tab", "Tab", "Tab", "Tab", "+", "ArrowRight");
      await assertShown(page, 32.5, 82.5);
      await press(page, "0");
      const path = [];
      for (let step = 0; step < 8; step++) {
        await press(page, "]");
        path.push(await selection(page));
      }
      assert.equal(
        path.join(),
        "allocate a,upload a,first pass,download b,upload b,sharpen,decide,second pass",
      );
      await press(page, ",", "ArrowDown");
      assert.equal(await selection(page), "upload a");
      await press(page, "Tab", "Enter");
      assert.equal(await selection(page), "allocate a");
      await press(page, "Enter");
      await assertShown(page, 9, 12);
      await press(page, "Escape");
      assert.ok(await page.isVisible("#help"));
    }));

  it("follows the system's theme, and the button", () =>
    withPage(
      async (page) => {
        const brightness = async () => (await pixelAt(page, await pointAt(page, "Host", 0, 50)))[1];
        assert.ok((await brightness()) < 60);
        await page.getByRole("button", { name: "Light theme" }).click();
        assert.ok((await brightness()) > 200);
      },
      { colorScheme: "dark" },
    ));

  it("keeps names as text", () => {
    const markup = '</script><b id="bold">&amp; <!-- @script@ ${1} \u2028"\\';
    const trace = story.replace(/"(blur|first pass|a|Test GPU|earliest finish)"/g, () =>
      JSON.stringify(markup),
    );
    return withPage(
      async (page) => {
        await page.mouse.click(...(await pointAt(page, "compute 0", 0, 40)));
        assert.equal(await page.textContent("#details h3"), markup);
        assert.equal(await page.textContent("#kernels td button"), markup);
        assert.equal(await page.textContent("#labels small"), markup);
        assert.equal(await page.textContent("h1"), "<b>.json");
        assert.equal(await page.locator("b").count(), 0);
      },
      { trace, name: "<b>.json" },
    );
  });

  it("shows a trace that broke off before any event, on a narrow screen", () =>
    withPage(
      async (page) => {
        assert.ok(await page.getByText("Cut short", { exact: true }).isVisible());
        await page.click("#plot");
        await press(page, "+", "]", "ArrowDown", ".", "Enter");
        assert.equal(await textOf(page, "#kernels"), "No kernel was launched.");
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
      },
      { trace: story.slice(0, story.indexOf('"X"')), viewport: { width: 400, height: 800 } },
    ));
});
