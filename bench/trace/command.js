// Runs the clweave command in a scratch folder, for the benchmarks beside this file.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** @param {string} path from the top of the checkout */
export const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const command = resolve(process.env.CLWEAVE_COMMAND ?? inCheckout("build/bin/clweave"));
export const scratch = mkdtempSync(join(tmpdir(), "clweave-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export const REPETITIONS = 5;

/**
 * Returns what the command printed, and how long it took. A failure throws.
 * @param {string[]} words
 * @param {Record<string, string>} variables
 */
export function clweave(words, variables = {}) {
  const env = { ...process.env, CLWEAVE_CACHE: "", ...variables };
  const start = performance.now();
  const output = execFileSync(command, words, {
    cwd: scratch,
    env,
    encoding: "utf8",
    stdio: "pipe",
  });
  return { output, seconds: (performance.now() - start) / 1000 };
}

/**
 * The words that run chain.yaml.
 * @param {Record<string, number>} params
 */
export const chain = (params) => [
  "run",
  inCheckout("bench/trace/chain.yaml"),
  ...Object.entries(params).flatMap(([name, value]) => ["--set", `${name}=${value}`]),
];

/** @param {string} trace */
export const reportOf = (trace) => JSON.parse(clweave(["report", trace, "--json"]).output);

/** @type {(values: number[], share: number) => number} */
export const quantile = (values, share) =>
  [...values].sort((a, b) => a - b)[Math.round(share * (values.length - 1))];

/** @param {number[]} values */
export const median = (values) => quantile(values, 0.5);

/**
 * The median, with the least and the greatest.
 * @param {number[]} values
 * @param {string} unit
 */
export function spread(values, unit) {
  const [least, middle, most] = [0, 0.5, 1].map((share) => quantile(values, share).toPrecision(3));
  return `${middle} ${unit} (${least} to ${most})`;
}
