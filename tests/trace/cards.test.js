// Asks the report page what a user would, of recorded runs and of some that are made here.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { setTimeout } from "node:timers/promises";
import {
  closeBrowser,
  command,
  folder,
  openBrowser,
  painted,
  press,
  selection,
  stored,
  story,
  textOf,
  withPage,
} from "./page.js";

const [images, limit, split] = ["images", "limit", "split"].map((name) =>
  stored(`recorded/gpu_${name}.json`),
);

/** A trace of one GPU with launches in a chain. Each has a name, and may have more; times in ms. */
function chainOf(launches) {
  const device = { name: "Test GPU", kind: "gpu", budget_bytes: 2 ** 30 };
  const header = { ph: "M", name: "clweave", args: { format: 1, devices: [device] } };
  let time = 0;
  const events = launches.map(({ name, length = 1, gap = 0, ...args }, at) => {
    time += gap + length;
    const own = { id: at + 1, run: 1, task_id: at + 1, kernel: "k", after: [at], ...args };
    return {
      ph: "X",
      cat: "kernel",
      name,
      pid: 2,
      ts: 1000 * (time - length),
      dur: 1000 * length,
      args: own,
    };
  });
  return JSON.stringify({ traceEvents: [header, ...events] });
}

const pair = {
  name: "dim + <b>",
  kernel: "scale + shift",
  fused_tasks: ["dim", "<b>"],
  fused_kernels: ["scale", "shift"],
};
const fused = chainOf([
  { name: "dim", kernel: "scale", unfused: "building" },
  { ...pair, length: 4 },
  { name: "ring", kernel: "ring", unfused: "shared", task_id: 4 },
  { ...pair, length: 6, task_id: 5 },
]);

const repeated = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** The trace of a job, which is sent `signal` once it has begun. */
async function traceOf(job, signal) {
  const trace = join(folder, "run.json");
  rmSync(trace, { force: true });
  writeFileSync(join(folder, "job.yaml"), JSON.stringify({ clweave: 1, ...job }));
  const run = spawn(command, ["run", "job.yaml", "--trace", trace], {
    cwd: folder,
    stdio: "ignore",
  });
  const ended = once(run, "exit");
  while (
    signal &&
    run.exitCode === null &&
    !(existsSync(trace) && readFileSync(trace).includes('"X"'))
  ) {
    await setTimeout(20);
  }
  if (signal) {
    run.kill(signal);
  }
  await ended;
  return readFileSync(trace, "utf8");
}

/** The first and last rows of a canvas that have more than a trace of paint in a column. */
const paintedRows = (canvas, share) =>
  canvas.evaluate((element, across) => {
    const { data } = element
      .getContext("2d")
      .getImageData(element.width * across, 0, 1, element.height);
    return [...Array(element.height).keys()].filter((row) => data[4 * row + 3] > 0);
  }, share);

/** What does not fit the window or its own box, as text. */
const misfits = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll("body *")]
      .filter((element) => {
        const box = element.getBoundingClientRect();
        if (box.width === 0 || element.closest("svg, #graph")) {
          return false;
        }
        const card = element.closest(".card") ?? document.body;
        const spills = element.scrollWidth > element.clientWidth + 1 && element.clientWidth > 0;
        const mayRunOn = element.matches("#labels, #labels .place");
        return box.right > card.getBoundingClientRect().right + 1 || (spills && !mayRunOn);
      })
      .map((element) => `${element.tagName} ${element.id} ${element.textContent.slice(0, 30)}`),
  );

describe("the report page's cards", () => {
  before(openBrowser);
  after(closeBrowser);

  it("name the slowest file, its item and its stages", () =>
    withPage(
      async (page) => {
        assert.match(
          await textOf(page, "#findings li"),
          /^730 ms 81% of the run "save out\/small\/rings-big.png" took 364 ms/,
        );
        assert.match(
          await textOf(page, "#items thead"),
          /Time Load Upload Kernels Download Save Waiting$/,
        );
        assert.match(
          await textOf(page, "#items tbody tr"),
          /^photos\/rings-big.png 783 ms 261 ms 7.99 ms 114 µs 1.01 ms 488 ms/,
        );
        await page.getByRole("button", { name: "Show the 3 events" }).click();
        assert.equal(await selection(page), "save out/small/rings-big.png");
        assert.equal(await textOf(page, "#matches"), "2 of 3");

        await page.locator("#tasks tbody tr").first().getByRole("button").last().click();
        await page.getByRole("group", { name: "Item" }).getByRole("button").click();
        assert.match(await selection(page), /^photos\/rings-/);
        assert.match(
          await textOf(page, "#details"),
          /Its work load photos.* halve .* find_edges .* save out/,
        );

        await page.locator("#items .more").click();
        assert.equal(await page.locator("#items tbody tr").count(), 41);
      },
      { trace: images },
    ));

  it("list the few long stalls, each with its cause", () => {
    const stalls = { 40: 200, 70: 300 };
    const launches = repeated(100, (at) => ({
      name: "step",
      gap: stalls[at] ?? 0.05,
      box: `0..${stalls[at] ?? 8}`,
    }));
    return withPage(
      async (page) => {
        assert.match(await textOf(page, "#findings li"), /^500 ms .* The driver stalled 2 times/);
        assert.doesNotMatch(await textOf(page, "#findings"), /longer launches/);
        assert.equal(await page.locator("#waits tbody tr").count(), 2);
        assert.match(
          await textOf(page, "#waits tbody tr"),
          /first launch of "step" at this size 300 ms/,
        );
        await page.locator("#waits td button").first().click();
        assert.match(await textOf(page, "#details"), /Work-items 0..300/);
      },
      { trace: chainOf(launches) },
    );
  });

  it("give a split stencil advice that applies, with the figures of the tables", () =>
    withPage(
      async (page) => {
        const findings = await textOf(page, "#findings");
        assert.match(findings, /The parts of "diffuse" were uneven/);
        assert.doesNotMatch(findings, /region|dependenc/i);
        assert.match(await textOf(page, "#splitting tbody"), /^diffuse 12 12 0 –/);
        assert.equal(await page.locator("#fusion-title").isVisible(), false);
        const figure = (pattern) => findings.match(pattern)[1];
        assert.ok(
          (await textOf(page, "#stages")).includes(`Allocate ${figure(/freeing took (\S+ ms)/)}`),
        );
        assert.ok(
          (await textOf(page, "#idle")).includes(`Builds ${figure(/"heat.cl" took (\S+ ms)/)} 33%`),
        );
        assert.match(findings, /81.0 ms 33% of the run Building/);
        assert.ok(
          (await textOf(page, "#tasks")).includes(
            `diffuse ${figure(/on the devices: (\S+ ms) in 24/)} 24`,
          ),
        );
      },
      { trace: split },
    ));

  it("say first that an item failed, that `until` was not met, or that a signal came", async () => {
    const data = { a: { type: "f32", size: [1], fill: 1 } };
    const loop = (repeat) => ({
      data,
      tasks: [{ repeat, until: { data: "a", at_most: 0 }, tasks: [] }],
    });
    writeFileSync(join(folder, "torn.npy"), "torn");
    const cases = [
      [
        { for_each: "*.npy", data: { a: { load: "$(item)", save: "out/$(stem).npy" } } },
        "Failed",
        /1 of 1 item failed, "torn.npy": /,
      ],
      [loop(2), "Failed", /The work failed after .*`until` was not met/],
      [loop(1e9), "Interrupted", /The work was interrupted after/, "SIGTERM"],
    ];
    for (const [job, badge, words, signal] of cases) {
      await withPage(
        async (page) => {
          assert.equal(await textOf(page, "#outcome"), badge);
          assert.match(await textOf(page, "main > :visible"), words);
          assert.ok((await page.title()).startsWith(badge));
        },
        { trace: await traceOf(job, signal) },
      );
    }
  });

  it("draw memory against the budget, with evictions marked and totalled", async () => {
    await withPage(
      async (page) => {
        const chart = page.locator("#memory figure", { hasText: "Device 0" });
        assert.match(
          await textOf(page, "#memory"),
          /peak 88.2 MiB, 92% of the budget budget 96.0 MiB 0 .* Evicted 232 MiB: v 232 MiB/,
        );
        await painted(page);
        const rows = await paintedRows(chart.locator("canvas"), 0.775);
        assert.ok(rows.length > 0.8 * 63 && rows[0] >= 8, String(rows));
        const marks = await chart
          .locator("canvas")
          .evaluate((canvas) =>
            canvas.getContext("2d").getImageData(0, 3, canvas.width, 1).data.some(Boolean),
          );
        assert.ok(marks);
      },
      { trace: limit },
    );
    await withPage(
      async (page) => {
        const chart = page.locator("#memory figure", { hasText: "Device 0" });
        assert.match(await chart.innerText(), /0\.\d+% of the budget/);
        await painted(page);
        assert.ok((await paintedRows(chart.locator("canvas"), 0.6)).length <= 4);
      },
      { trace: split },
    );
  });

  it("lead to a kernel's longest launch in one click", () =>
    withPage(
      async (page) => {
        await page.locator("#tasks").getByRole("button", { name: "3.00 ms" }).click();
        assert.match(await textOf(page, "#details"), /Duration 3.00 ms .* task 1054/);
        assert.ok(
          await page.locator("#plot").evaluate((plot) => plot.getBoundingClientRect().top < 300),
        );
      },
      { trace: chainOf(repeated(1200, (at) => ({ name: "step", length: at === 1053 ? 3 : 1 }))) },
    ));

  it("find a data's events and launches by its whole name, and what was evicted", () => {
    const events = JSON.parse(limit).traceEvents.filter(({ ph }) => ph === "X");
    const uses = (name) =>
      events.filter(({ args: { data, reads = [], writes = [] } = {} }) =>
        [data, ...reads, ...writes].includes(name),
      );
    const evictions = events.filter(({ cat, args }) => cat === "eviction" || args?.eviction);
    return withPage(
      async (page) => {
        const searches = {
          u: uses("u"),
          error: uses("error"),
          Evicted: evictions,
          uplo: events.filter(({ name }) => name === "upload"),
        };
        for (const [text, wanted] of Object.entries(searches)) {
          await page.fill("#search", text);
          assert.equal(await textOf(page, "#matches"), `${wanted.length} matches`);
        }
      },
      { trace: limit },
    );
  });

  it("give each task its own row and colour, and each colour one entry", () =>
    withPage(
      async (page) => {
        const colours = await page
          .locator("#legend .swatch")
          .evaluateAll((all) => all.map((one) => getComputedStyle(one).backgroundColor));
        assert.equal(new Set(colours).size, colours.length);
        assert.match(await textOf(page, "#legend"), /^task 13 .* task 2 Other tasks Busy/);
        assert.match(
          await textOf(page, "#tasks tbody tr"),
          /^task 13 ?k 14.0 ms 1 .* 1.00 GiB\/s$/,
        );
        assert.match(await textOf(page, "#kernels tbody"), /^k 105 ms 14 /);

        const palette = await page.evaluate(() => {
          const { style } = document.styleSheets[0].cssRules[0];
          return [...style]
            .slice([...style].indexOf("--critical"))
            .map((name) => style.getPropertyValue(name));
        });
        assert.ok(palette.length > 30 && new Set(palette).size === palette.length);
      },
      {
        trace: chainOf(
          repeated(14, (at) => ({
            name: `task ${at}`,
            length: at + 1,
            touched_bytes: Math.round(((at + 1) * 2 ** 30) / 1000),
          })),
        ),
      },
    ));

  it("fold loops in the task graph, mark its critical path, and lead to the timeline", () => {
    const pass = [
      { name: "blur", reads: ["a"], writes: ["b"] },
      { name: "sharpen", reads: ["b"], writes: ["a"] },
    ];
    const launches = [
      { name: "start", writes: ["a"] },
      ...repeated(50, () => pass).flat(),
      { name: "aside", after: [] },
    ];
    return withPage(
      async (page) => {
        await page.locator("#graph svg").waitFor();
        const titles = (selector) => page.locator(`#graph ${selector} title`).allTextContents();
        assert.deepEqual(await titles(".node"), ["start", "blur", "sharpen", "aside"]);
        assert.deepEqual(await titles(".node.critical"), ["start", "blur", "sharpen"]);
        assert.deepEqual(await titles(".edge:not(.loop)"), [
          "start → blur: a",
          "blur → sharpen: b",
        ]);
        assert.deepEqual(await titles(".loop.critical"), ["sharpen → blur: a"]);
        await page.getByRole("button", { name: "sharpen, 50 times, 50.0 ms" }).click();
        assert.equal(await textOf(page, "#matches"), "50 matches");
        await press(page, "]");
        assert.deepEqual(await titles(".selected"), ["start"]);
      },
      { trace: chainOf(launches) },
    );
  });

  it("show two runs side by side, with what changed most first", () =>
    withPage(
      async (page) => {
        assert.match(await textOf(page, "#sides"), /A took 250% of the time of B: \+150 ms$/);
        assert.match(
          await textOf(page, "#changes"),
          /^Kernel .* blur \+218 ms 250 ms 32.0 ms 1 2 sharpen −15.0 ms/,
        );
        assert.match(
          await textOf(page, "#transfer-changes"),
          /host to device 0 −19.0 ms 0 s 19.0 ms 0 B 4.00 MiB/,
        );
      },
      { trace: chainOf([{ name: "all", kernel: "blur", length: 250 }]), against: story },
    ));

  it("find a fused launch by any of its tasks or kernels, and list those", () =>
    withPage(
      async (page) => {
        const searches = { dim: 3, scale: 3, "<b>": 2, shift: 2, fused: 2, ring: 1 };
        for (const [text, count] of Object.entries(searches)) {
          await page.fill("#search", text);
          assert.match(await textOf(page, "#matches"), new RegExp(`^${count} match`), text);
        }
        await press(page, "Enter");
        assert.match(await textOf(page, "#details"), /Not fused a work-item may touch what/);

        await page.locator("#tasks").getByRole("button", { name: "6.00 ms" }).click();
        assert.match(
          await textOf(page, "#details"),
          /^dim \+ <b> .* tasks 5 to 6 Fused tasks dim scale <b> shift Waited for/,
        );
        assert.doesNotMatch(await textOf(page, "#details"), /Not fused/);
      },
      { trace: fused },
    ));

  it("say what was fused and why the rest was not, and draw it so", () =>
    withPage(
      async (page) => {
        assert.match(await textOf(page, "#totals"), /6 launches, 4 fused/);
        assert.match(await textOf(page, "#tasks tbody"), /^dim \+ <b> ?scale \+ shift 10.0 ms 2 /);
        assert.match(
          await textOf(page, "#fusion tbody"),
          /^dim ?scale 3 2 its fused kernel was still being built \(1\) <b> ?shift 2 2 – ring 1 0 a/,
        );
        await page.locator("#fusion").getByRole("button", { name: "dim" }).click();
        assert.equal(await textOf(page, "#matches"), "3 matches");
        await page.locator("#graph svg").waitFor();
        assert.deepEqual(await page.locator("#graph .fused title").allTextContents(), [
          "dim + <b>",
        ]);
        assert.match(await textOf(page, "#kernel-changes tbody"), /^scale \+ shift \+9.00 ms/);
      },
      {
        trace: fused,
        against: chainOf([
          { name: "dim", kernel: "scale" },
          { name: "<b>", kernel: "shift" },
        ]),
      },
    ));

  for (const width of [390, 1024, 1600]) {
    it(`fit a window of ${width} pixels`, async () => {
      const long = chainOf([
        { name: "a_very_long_name_".repeat(12), failure: "it broke ".repeat(40) },
      ]);
      for (const trace of [images, split, long, fused]) {
        await withPage(
          async (page) => {
            await press(page, "]", "]");
            assert.deepEqual(await misfits(page), []);
          },
          { trace, against: limit, viewport: { width, height: 900 } },
        );
      }
    });
  }
});
