// `plan --simulate 2`, with the costs from a run on one sub-device, against the real run on two.
// Usage: prediction.js [DEMO]...   (default: all)
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { REPETITIONS, clweave, inCheckout, median, scratch, spread } from "./command.js";

/** The stencil comes with short steps, where the hand-over between devices weighs, and long ones. */
const DEMOS = [
  ["heat", "size=1024", "steps=1000"],
  ["heat", "size=4096", "steps=100"],
  ["matrix_product", "size=1024", "out=."],
  ["histogram", "passes=20", "out=."],
];

const names = process.argv.slice(2);
const chosen = DEMOS.filter(([demo]) => names.length === 0 || names.includes(demo));

console.log("Two sub-devices, predicted from a run on one; the target is within 15%");
for (const [demo, ...settings] of chosen) {
  const job = [
    inCheckout(`demos/jobs/${demo}/job.yaml`),
    ...settings.flatMap((setting) => ["--set", setting]),
  ];
  const [one, two] = [
    ["--devices", "cpu/2:0"],
    ["--devices", "cpu/2"],
  ];
  // The driver compiles a kernel anew for each launch size, and keeps the result.
  [one, two].forEach((devices) => clweave(["run", ...job, ...devices]));

  const trials = Array.from({ length: REPETITIONS }, (_, trial) => {
    const cache = { CLWEAVE_CACHE: join(scratch, `${demo}-${settings[0]}-${trial}`) };
    clweave(["run", ...job, ...one], cache);
    const plan = clweave(["plan", ...job, ...one, "--simulate", "2", "--json"], cache);
    clweave(["run", ...job, ...two, "--stats", "two.json"], cache);
    return {
      predicted: JSON.parse(plan.output).prediction.seconds,
      real: JSON.parse(readFileSync(join(scratch, "two.json"), "utf8")).seconds,
    };
  });
  const predicted = trials.map((trial) => trial.predicted);
  const real = trials.map((trial) => trial.real);
  const error = 100 * (median(predicted) / median(real) - 1);
  console.log(
    `  ${demo}, ${settings[0]}: predicted ${spread(predicted, "s")}, real ${spread(real, "s")}: ${error.toFixed(1)}%`,
  );
}
