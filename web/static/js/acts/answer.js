// Answering a Work Item that waits for a signal, with a form made from the wait alone:
// an approver may read neither its Flow nor the catalog.

import { query } from "../address.js";
import { Refusal, get, post, unless } from "../engine/api.js";
import { Dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { Form } from "../ui/form.js";
import { button, segments } from "../ui/parts.js";
import { facts, named } from "../ui/values.js";
import { fromNow } from "../ui/words.js";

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
export const answerButton = (visit, wait, props = { class: "small" }) =>
  visit.mayAnswer(wait) && button("Answer…", () => askForAnswer(visit, wait), props);

function askForAnswer(visit, wait) {
  const forms = { values: new Form(visit.draw), fail: new Form(visit.draw) };
  let [kind, open] = ["values", null];
  const inputs = () => (kind === "fail" ? [ERROR] : fieldsOf(open));
  const isBlank = () =>
    inputs().length > 0 && inputs().every(({ name, required }) => !required && !forms.values.text(name));
  const choose = (chosen) => {
    kind = chosen;
    visit.draw();
  };
  const content = () => ({
    title: `Answer ${open?.name ?? wait.step_id}`,
    body: open && [
      question(open),
      segments("Answer", KINDS, kind, choose),
      forms[kind].view(inputs()),
      kind === "values" &&
        open.require &&
        h("p.muted", "The Step fails unless this is true: ", h("code", open.require)),
    ],
    confirm: open && (kind === "fail" ? "Fail the Work Item" : isBlank() ? "Send with no values" : "Send"),
    danger: kind === "fail",
  });
  const dialog = new Dialog(visit, content, async () => {
    const mistakes = forms[kind].check(inputs());
    if (mistakes) throw new Refusal(400, mistakes);
    const values = forms[kind].values(inputs());
    await send(open, kind === "fail" || !open.takes ? values : { values });
    // The next wait takes this one's place, and may look just like it.
    visit.notice = h("p.complaint.good", { role: "status" }, `Your answer for ${open.flow_id} was sent.`);
  });
  dialog.work(async () => (open = await stillOpen(wait)));
}

function question({ description, inputs, flow_id, signal, key, assignee, until }) {
  return [
    description && h("p.cause", description),
    Object.keys(inputs).length > 0 && h("section.quoted", { "aria-label": "What is asked" }, named(inputs)),
    facts([
      ["Flow", flow_id],
      ["Signal", `${signal}, with the key ${key}`],
      ["Assignee", assignee],
      ["Ends", until && fromNow(until)],
    ]),
  ];
}

const fieldsOf = ({ takes }) =>
  takes?.map((value) => ({ ...value, note: !value.required && "Optional" })) ?? [WHOLE];

async function stillOpen(wait, cursor) {
  const { waits, next_cursor } = await get(
    `engine/waits${query({ signal: wait.signal, key: wait.key, limit: 1000, cursor })}`,
  );
  const found = waits.find(({ token }) => token === wait.token);
  if (!found && !next_cursor) throw new Refusal(409, "This wait has ended.");
  return found ?? stillOpen(wait, next_cursor);
}

function send({ token, signal, key }, content) {
  // One id for each wait, so that a second press repeats the first.
  return post("engine/signals", { id: `answer-${token}`, name: signal, key, token, ...content }).catch(
    unless(409, () => {
      throw new Refusal(409, "This wait has ended or has been answered, so your answer was not sent.");
    }),
  );
}
