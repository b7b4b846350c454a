// Moving one Flow to today's catalog. Only a request whose preview the user has seen is sent.

import { Refusal, post } from "../engine/api.js";
import { Dialog, STAY, choice } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { Form } from "../ui/form.js";
import { facts } from "../ui/values.js";

const INPUTS = {
  name: "inputs",
  label: "Inputs to add",
  type: "object",
  note: "Optional: values for names that the Flow lacks",
};
const FORCING = "Its work under way, and its undo, then go to whoever today's definition calls.";

const changes = ({ changed, added, removed }) => changed.length + added.length + removed.length > 0;

export const replanFacts = ({ changed, added, removed, kept }) =>
  facts([
    ["Changed", changed.join(", ")],
    ["Added", added.join(", ")],
    ["Removed", removed.join(", ")],
    ["Kept as it was", kept.join(", ")],
  ]);

export function askToReplan(visit) {
  const [form, force, forceable] = [new Form(visit.draw), new Set(), new Set()];
  const request = () => ({ ...form.values([INPUTS]), force: [...force] });
  const send = (dry_run) => post(`engine/flows/${visit.id}/replan`, { ...request(), dry_run });
  let seen = null; // a request, and its preview
  const preview = () => (seen?.request === JSON.stringify(request()) ? seen.answer : null);

  async function look() {
    seen = null;
    seen = { request: JSON.stringify(request()), answer: await send(true) };
    for (const path of seen.answer.kept) forceable.add(path.split("/").at(-1));
  }

  const forcer = (id) => {
    const onchange = ({ target }) => {
      force[target.checked ? "add" : "delete"](id);
      dialog.work(look);
    };
    return choice({ type: "checkbox", checked: force.has(id), onchange }, `Force ${id}`, FORCING);
  };
  const content = () => ({
    title: "Move this Flow to today's catalog?",
    body: [
      preview() &&
        h(
          "section.quoted",
          { "aria-label": "Preview" },
          !changes(preview()) && h("p", "A replan would change nothing."),
          replanFacts(preview()),
        ),
      forceable.size > 0 && h("div", [...forceable].map(forcer)),
      form.view([INPUTS]),
    ],
    confirm: preview() ? changes(preview()) && "Replan" : "Preview",
  });
  const dialog = new Dialog(visit, content, async () => {
    const mistakes = form.check([INPUTS]);
    if (mistakes) throw new Refusal(400, mistakes);
    const shown = preview();
    await look();
    if (!shown) return STAY;
    if (JSON.stringify(shown) !== JSON.stringify(preview()))
      throw new Refusal(
        409,
        "Nothing was changed: the Flow or the catalog has moved on. Look at the new preview.",
      );
    return send(false);
  });
  dialog.work(look);
}
