// What tracing adds to the whole command's time, for a chain of tasks of 100 µs.
import { REPETITIONS, chain, clweave, median, reportOf, spread } from "./command.js";

const STEPS = 20000;
const TASK_SECONDS = 100e-6;
const devices = ["--devices", process.argv[2] ?? "cpu"];

let rounds = 20000;
let seconds = 0;
for (let attempt = 0; attempt < 4; attempt++) {
  rounds = attempt === 0 ? rounds : Math.ceil((rounds * TASK_SECONDS) / seconds);
  clweave([...chain({ steps: 3000, rounds }), ...devices, "--trace", "short.json"]);
  const [kernel] = reportOf("short.json").kernels;
  seconds = (kernel.seconds - kernel.max_seconds) / (kernel.launches - 1);
}

const words = [...chain({ steps: STEPS, rounds }), ...devices];
const pairs = Array.from({ length: 2 * REPETITIONS + 1 }, () => ({
  plain: clweave(words).seconds,
  traced: clweave([...words, "--trace", "traced.json"]).seconds,
}));
const plain = pairs.map((pair) => pair.plain);
const traced = pairs.map((pair) => pair.traced);
const added = 100 * (median(traced) / median(plain) - 1);
console.log(`A chain of ${STEPS} tasks of ${Math.round(seconds * 1e6)} µs`);
console.log(`  without a trace: ${spread(plain, "s")}`);
console.log(`  with one: ${spread(traced, "s")}`);
console.log(`  tracing adds ${added.toFixed(1)}%; the target is under 5%`);
