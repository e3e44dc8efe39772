// Times, sizes and counts as people read them.

/** @typedef {{ size: number, name: string }} Unit */

const TIME_UNITS = ["ns", "µs", "ms", "s"].map((name, power) => ({ size: 1000 ** power, name }));
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB"].map((name, power) => ({ size: 1024 ** power, name }));

/** @type {(value: number, units: Unit[]) => Unit} */
const unitFor = (value, units) => units.findLast((unit) => value >= unit.size * 0.9995) ?? units[0];

/**
 * Three digits.
 * @param {number} value
 * @param {Unit[]} units
 */
function inUnits(value, units) {
  const { size, name } = unitFor(value, units);
  const amount = value / size;
  return `${size === 1 || amount >= 99.95 ? amount.toFixed(0) : amount.toPrecision(3)} ${name}`;
}

/** @param {number} nanoseconds */
export const formatTime = (nanoseconds) => (nanoseconds ? inUnits(nanoseconds, TIME_UNITS) : "0 s");

/** @param {number} seconds */
export const formatSeconds = (seconds) => formatTime(Math.round(seconds * 1e9));

/** @param {number} bytes */
export const formatBytes = (bytes) => inUnits(bytes, BYTE_UNITS);

/** @param {number} count */
export const formatCount = (count) => count.toLocaleString("en");

/** @type {(part: number, whole: number) => string} */
export const formatShare = (part, whole) => `${whole ? Math.round((100 * part) / whole) : 0}%`;

/** @type {(bytes: number, seconds: number) => string} */
export const formatRate = (bytes, seconds) => (seconds ? `${formatBytes(bytes / seconds)}/s` : "");

/**
 * A point in time, with the digits that tell it from its neighbours.
 * @param {number} nanoseconds
 * @param {number} step how far away those are
 * @param {number} largest the time whose unit it takes
 */
export function formatMoment(nanoseconds, step, largest = nanoseconds) {
  const { size, name } = unitFor(largest, TIME_UNITS);
  const places = Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9);
  return `${(nanoseconds / size).toFixed(Math.max(places, 0))} ${name}`;
}

/** @param {number} place 0 is the host, and the devices follow */
export const formatPlace = (place) => (place === 0 ? "Host" : `Device ${place - 1}`);
