// Answering a Work Item that waits for a signal, with a form made from its Step's outputs.

import { query } from "../address.js";
import { Refusal, get, post, unless } from "../engine/api.js";
import { Dialog } from "../ui/dialog.js";
import { Form } from "../ui/form.js";
import { button, segments } from "../ui/parts.js";
import { facts, named } from "../ui/values.js";

const WHOLE = {
  name: "values",
  label: "Values",
  type: "object",
  required: true,
  note: "The Step's mappings pick its outputs from these",
};
const ERROR = {
  name: "fail",
  label: "Error",
  type: "string",
  required: true,
  note: "The Work Item fails with it",
};
const KINDS = [
  ["values", "Give values"],
  ["fail", "Fail it"],
];

/** `wait` has the `flow_id`, `step_id`, `token`, `signal` and `key` of an open wait. */
export const answerButton = (visit, wait) =>
  visit.mayOperate && button("Answer…", () => askForAnswer(visit, wait), { class: "small" });

function askForAnswer(visit, wait) {
  const forms = { values: new Form(visit.draw), fail: new Form(visit.draw) };
  let [kind, outputs, open] = ["values", null, null];
  const inputs = () => (kind === "fail" ? [ERROR] : outputs);
  const choose = (chosen) => {
    kind = chosen;
    visit.draw();
  };
  const content = () => ({
    title: `Answer ${wait.step_id}`,
    body: [
      facts([
        ["Flow", wait.flow_id],
        ["Signal", `${wait.signal}, with the key ${wait.key}`],
        ["Inputs", open && named(open.inputs)],
      ]),
      outputs && [segments("Answer", KINDS, kind, choose), forms[kind].view(inputs())],
    ],
    confirm: outputs && (kind === "fail" ? "Fail the Work Item" : "Send"),
    danger: kind === "fail",
  });
  const dialog = new Dialog(visit, content, () => {
    const mistakes = forms[kind].check(inputs());
    if (mistakes) throw new Refusal(400, mistakes);
    const values = forms[kind].values(inputs());
    if (inputs().length && !Object.keys(values).length) throw new Refusal(400, "Fill in at least one value.");
    return send(open, kind === "fail" || outputs[0] === WHOLE ? values : { values });
  });
  dialog.work(async () => {
    open = await stillOpen(wait);
    outputs = outputsOf((await get(`engine/flows/${wait.flow_id}`)).plan, wait.step_id);
  });
}

async function stillOpen(wait, cursor) {
  const { waits, next_cursor } = await get(
    `engine/waits${query({ signal: wait.signal, key: wait.key, limit: 1000, cursor })}`,
  );
  const found = waits.find(({ token }) => token === wait.token);
  if (!found && !next_cursor) throw new Refusal(409, "This wait has ended.");
  return found ?? stillOpen(wait, next_cursor);
}

function outputsOf(plan, stepId) {
  const { attributes, strict, require } = plan.steps[stepId];
  const outputs = Object.entries(attributes).filter(([, { role }]) => role === "output");
  if (outputs.some(([, { output }]) => output?.mapping?.script)) return [WHOLE];
  return outputs.map(([name, { type, output, sensitive }]) => {
    const consumers = plan.attributes[name]?.consumers ?? [];
    const required =
      Boolean(strict) ||
      Boolean(require?.script.includes(output?.mapping?.name ?? name)) ||
      consumers.some((id) => plan.steps[id].attributes[name].role === "required");
    return { name: output?.mapping?.name ?? name, type, sensitive, required, note: !required && "Optional" };
  });
}

function send({ token, signal, key }, content) {
  // One id for each wait, so that a second press repeats the first.
  return post("engine/signals", { id: `answer-${token}`, name: signal, key, token, ...content }).catch(
    unless(409, () => {
      throw new Refusal(409, "This wait has ended or has been answered, so your answer was not sent.");
    }),
  );
}
