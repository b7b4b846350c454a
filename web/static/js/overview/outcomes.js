// What became of the Flows that started in each period, as stacked bars.

import { address } from "../address.js";
import { h } from "../ui/dom.js";
import { arrowKeys, card, link, remark } from "../ui/parts.js";
import { dated, figure } from "../ui/words.js";

// From the bottom up, so that failures share a baseline. Each is drawn as the timeline draws its like.
const LAYERS = { failed: "failed", cancelled: "cancelled", completed: "succeeded", active: "running" };
const FILTERS = {
  failed: { status: "failed", cancelled: "false" },
  cancelled: { status: "failed", cancelled: "true" },
  active: { failed: "false" },
};

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const totalOf = (period) => sum(Object.keys(LAYERS).map((status) => period[status]));

export function outcomesCard({ figures: { periods }, since, words }) {
  const most = Math.max(...periods.map(totalOf));
  if (!most) return card("Outcomes", null, remark(`No Flow started in ${words}.`));
  const key = ([status, kind]) => {
    const text = `${figure(sum(periods.map((period) => period[status])))} ${status}`;
    return h(
      "li",
      h("span.span", { class: kind }),
      link("flows", text, { status, since, ...FILTERS[status] }),
    );
  };
  const latest = periods.findLast(totalOf);
  return card(
    "Outcomes",
    h("ul.legend", Object.entries(LAYERS).map(key)),
    h(
      "div.part",
      h(
        "div.plot",
        h("div.scale.down", h("span", figure(most)), h("span", "0")),
        h(
          "div.area.bars",
          { onkeydown: arrowKeys },
          periods.map((period) => bar(period, most, period === latest)),
        ),
        h("div.scale.across", h("span", `Started ${dated(since)}`), h("span", "Now")),
      ),
    ),
  );
}

function bar(period, most, isTabStop) {
  if (!totalOf(period)) return h("span");
  const { since, until } = period;
  const layers = Object.entries(LAYERS).filter(([status]) => period[status]);
  const title = `From ${dated(since)}: ${layers.map(([status]) => `${figure(period[status])} ${status}`).join(", ")}`;
  return h(
    "a",
    { href: address("flows", { since, until }), title, "aria-label": title, tabindex: isTabStop ? 0 : -1 },
    layers.map(([status, kind]) =>
      h("span.span", { class: kind, style: { height: `${(100 * period[status]) / most}%` } }),
    ),
  );
}
