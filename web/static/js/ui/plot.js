// A number over time. It holds each value until the next, so it is drawn as stairs.

import { h } from "./dom.js";
import { clip, count, dated } from "./words.js";

const MOST_DOTS = 80;

const LEAD = 0.06; // of the width, for a seed

/**
 * Points are {x, y, text}, in the order of their folds. The labels are their exact texts.
 * The first may have no x: it is the seed, whose time is not known.
 */
export function plot(given) {
  const points = given.map((point) => ({ ...point, when: point.x ? dated(point.x) : "Seed" }));
  if (!points[0].x) points[0].x = points[1].x - Math.max(LEAD * (points.at(-1).x - points[1].x), 1);
  // A fold has the time at which its transition began, which may be before that of the fold ahead of it.
  for (let index = 1; index < points.length; index++)
    points[index].x = Math.max(points[index].x, points[index - 1].x);
  const [first, last] = [points[0], points.at(-1)];
  const low = points.reduce((a, b) => (b.y < a.y ? b : a));
  const high = points.reduce((a, b) => (b.y > a.y ? b : a));
  const share = (part, whole) => (whole ? (100 * part) / whole : 50);
  const across = ({ x }) => share(x - first.x, last.x - first.x);
  const down = ({ y }) => share(high.y / 2 - y / 2, high.y / 2 - low.y / 2); // halved, so as not to overflow
  const stairs = `M${across(first)} ${down(first)}${points.map((point) => `H${across(point)}V${down(point)}`).join("")}`;
  const dot = (point) =>
    h("span.dot", {
      style: { left: `${across(point)}%`, top: `${down(point)}%` },
      title: `${point.when}: ${point.text}`,
    });
  const labels = (ends, text) => [...new Set(ends)].map((point) => h("span", text(point)));
  return h(
    "div.plot",
    {
      role: "img",
      "aria-label": `History of ${count(points.length, "value")}, between ${low.text} and ${high.text}`,
    },
    h(
      "div.scale.down",
      labels([high, low], (point) => clip(point.text, 24)),
    ),
    h(
      "div.area",
      h(
        "svg",
        { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        h("path.fill", { d: `${stairs}V100H${across(first)}z` }),
        h("path.line", { d: stairs }),
      ),
      (points.length <= MOST_DOTS ? points : [last]).map(dot),
    ),
    h(
      "div.scale.across",
      labels([first, last], (point) => point.when),
    ),
  );
}
