// Steers the report page's timeline, as a person would. It shows the run of story.c.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import {
  assertShown,
  closeBrowser,
  openBrowser,
  pixelAt,
  pointAt,
  press,
  selection,
  shown,
  story,
  textOf,
  withPage,
} from "./page.js";

describe("the report page", () => {
  before(openBrowser);
  after(closeBrowser);

  it("opens with the findings and the tables", () =>
    withPage(async (page) => {
      assert.match(await textOf(page, "#findings"), /Uploads took 24.0 ms and downloads 5.00 ms/);
      assert.match(await textOf(page, "#totals"), /Run time 100 ms Critical path 87.0 ms/);
      assert.match(
        await textOf(page, "#idle"),
        /^Device 0 Test GPU Busy 32.0 ms 32% Uploads 19.0 ms 19% Other devices 25.0 ms 25% Host tasks 10.0 ms 10% Files 10.0 ms 10%/,
      );
      assert.match(
        await textOf(page, "#transfers"),
        /Device 0 → Device 1 1.00 MiB 1 5.00 ms 200 MiB\/s/,
      );
      await page.locator("#kernels").getByRole("button", { name: "Shortest" }).click();
      assert.deepEqual(await page.locator("#kernels td:first-child button").allInnerTexts(), [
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
      assert.equal(await textOf(page, "#tooltip"), "Device 0 Uploads: 100%");
      await page.mouse.move(...(await pointAt(page, "memory", 1, 95)));
      assert.equal(await textOf(page, "#tooltip"), "Device 0 2.00 MiB of 8.00 MiB allocated");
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
      await page.locator("#tasks").getByRole("button", { name: "side" }).click();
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

  it("takes keys after a click on the toolbar, and leaves the search field its own", () =>
    withPage(async (page) => {
      await page.getByRole("button", { name: "Whole run" }).click();
      await press(page, "]", "]");
      assert.equal(await selection(page), "upload a");
      await press(page, "/", "]");
      assert.equal(await selection(page), "upload a");
      assert.equal(await page.inputValue("#search"), "]");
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
        assert.equal(await page.textContent("#kernels td:first-child button"), markup);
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
        assert.equal(await textOf(page, "#tasks"), "No kernel was launched.");
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
      },
      { trace: story.slice(0, story.indexOf('"X"')), viewport: { width: 400, height: 800 } },
    ));
});
