// What a batch of replans asks, and its preview: the Flows in groups, by what would become of them.

import { Refusal } from "../engine/api.js";
import { textField } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { read } from "../ui/fields.js";
import { flowLink } from "../ui/parts.js";
import { count, listed } from "../ui/words.js";
import { replanFacts } from "./replan-one.js";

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

export const replanResult = (answer) =>
  Object.values(answer).some((ids) => ids.length) ? replanFacts(answer) : "No change";

export const replanGroups = (groups) =>
  h(
    "ul.groups",
    { "aria-label": "What would happen" },
    groups.map(({ count: size, flow_ids, answer, refusal }) =>
      h(
        "li",
        h("strong", count(size, "Flow")),
        refusal ? h("div.wrong", `Refused: ${refusal}`) : h("div", replanResult(answer)),
        h("small.muted", size > flow_ids.length && "Such as ", listed(flow_ids.map((id) => flowLink(id)))),
      ),
    ),
  );
