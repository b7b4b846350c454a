// What a batch of replans asks, and its preview: the Flows in groups, by what would become of them.

import { Refusal } from "../engine/api.js";
import { textField } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { read } from "../ui/fields.js";
import { flowLink } from "../ui/parts.js";
import { count, listed } from "../ui/words.js";

const CHANGES = {
  changed: "Today's definition of",
  added: "Gain",
  removed: "Lose",
  kept: "Keep the old",
};

export const replanFields = () => [
  textField("Inputs to add (optional)", "inputs", { placeholder: '{"carrier": "ups"}', maxlength: null }),
  textField("Steps to change even if their work stands (optional)", "force", {
    placeholder: "Ids, with commas between",
  }),
];

export function replanBody({ inputs, force }) {
  const { value, mistake } = inputs.trim() ? read({ type: "object" }, inputs) : {};
  if (mistake) throw new Refusal(400, `Inputs: ${mistake}`);
  return { inputs: value, force: force.split(/[\s,]+/).filter(Boolean) };
}

export function replanWords(answer) {
  const parts = Object.entries(CHANGES).filter(([name]) => answer[name]?.length);
  return parts.map(([name, words]) => `${words} ${answer[name].join(", ")}`).join(". ") || "No change";
}

export const replanGroups = (groups) =>
  h(
    "ul.groups",
    { "aria-label": "What would happen" },
    groups.map(({ count: size, flow_ids, answer, error }) =>
      h(
        "li",
        h("strong", count(size, "Flow")),
        error ? h("div.wrong", `Refused: ${error}`) : h("div", replanWords(answer)),
        h("small.muted", size > flow_ids.length && "Such as ", listed(flow_ids.map((id) => flowLink(id)))),
      ),
    ),
  );
