// `plan --simulate 2`, with the costs from a run on one sub-device, against the real run on two.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { REPETITIONS, clweave, inCheckout, median, scratch, spread } from "./command.js";

const DEMOS = {
  heat: ["steps=1000"],
  matrix_product: ["size=1024", "out=."],
  histogram: ["passes=20", "out=."],
};

/**
 * From the first launch of a trace to the end of the last, which leaves out builds and files as the
 * prediction does.
 * @param {string} trace
 */
function launchSeconds(trace) {
  /** @type {{ cat: string, ts: number, dur: number }[]} */
  const events = JSON.parse(readFileSync(join(scratch, trace), "utf8")).traceEvents;
  const launches = events.filter(({ cat }) => cat === "kernel");
  const first = Math.min(...launches.map(({ ts }) => ts));
  return (Math.max(...launches.map(({ ts, dur }) => ts + dur)) - first) / 1e6;
}

console.log("Two sub-devices, predicted from a run on one; the target is within 15%");
for (const [demo, settings] of Object.entries(DEMOS)) {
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
    const cache = { CLWEAVE_CACHE: join(scratch, `${demo}-${trial}`) };
    clweave(["run", ...job, ...one], cache);
    const plan = clweave(["plan", ...job, ...one, "--simulate", "2", "--json"], cache);
    clweave(["run", ...job, ...two, "--trace", "two.json"], cache);
    return {
      predicted: JSON.parse(plan.output).prediction.seconds,
      real: launchSeconds("two.json"),
    };
  });
  const predicted = trials.map((trial) => trial.predicted);
  const real = trials.map((trial) => trial.real);
  const error = 100 * (median(predicted) / median(real) - 1);
  console.log(
    `  ${demo}, ${settings[0]}: predicted ${spread(predicted, "s")}, real ${spread(real, "s")}: ${error.toFixed(1)}%`,
  );
}
