// Counts, durations and instants in words.

import { h } from "./dom.js";

const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
const DAY = { month: "short", day: "numeric" };
const DATED = new Intl.DateTimeFormat(undefined, { ...DAY, ...CLOCK });
const WITH_YEAR = new Intl.DateTimeFormat(undefined, { ...DAY, ...CLOCK, year: "numeric" });
const WITH_ZONE = new Intl.DateTimeFormat(undefined, {
  ...DAY,
  ...CLOCK,
  year: "numeric",
  timeZoneName: "short",
});
const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
];

export const figure = (number) => number.toLocaleString("en");
export const count = (number, one, many = `${one}s`) => `${figure(number)} ${number === 1 ? one : many}`;
export const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

export function duration(ms) {
  const [unit, size] = UNITS.find(([, size]) => ms >= (size > 1000 ? 2 * size : size)) ?? ["ms", 1];
  const amount = Math.max(ms, 0) / size;
  return `${Number(amount.toFixed(amount < 10 && size > 1 ? 1 : 0))} ${unit}`;
}

/** For a setting, which must not be rounded. */
export function exactDuration(ms) {
  const [unit, size] = UNITS.find(([, size]) => ms >= size && ms % size === 0) ?? ["ms", 1];
  return `${figure(ms / size)} ${unit}`;
}

export function dated(instant) {
  const date = new Date(instant);
  return (date.getFullYear() === new Date().getFullYear() ? DATED : WITH_YEAR).format(date);
}

const time = (instant, text) => h("time", { datetime: instant, title: instant }, text);
export const moment = (instant) => time(instant, dated(instant));
export const fullMoment = (instant) => time(instant, WITH_ZONE.format(new Date(instant)));

export function fromNow(instant) {
  const ahead = Date.parse(instant) - Date.now();
  const amount = duration(Math.round(Math.abs(ahead) / 1000) * 1000);
  const text = Math.abs(ahead) < 1000 ? "now" : ahead > 0 ? `in ${amount}` : `${amount} ago`;
  return time(instant, text);
}

export const listed = (parts, between = ", ") => parts.map((part, index) => [index > 0 && between, part]);

export const age = (instant) =>
  duration(Math.max(1, Math.round((Date.now() - Date.parse(instant)) / 1000)) * 1000);
