// Pick goals, see the plan, give the inputs, start.

import { get } from "../engine/api.js";
import { Draft, unseenStart } from "../flow/draft.js";
import { Graph } from "../flow/graph.js";
import { h } from "../ui/dom.js";
import { focusMistake } from "../ui/form.js";
import { card, chip, complaint, empty, heading, remark, search, select } from "../ui/parts.js";
import { count } from "../ui/words.js";
import { CATALOG_CHANGES, matching, noSteps } from "./catalog.js";

const MOST_LISTED = 200;

export function startPage(visit) {
  const draft = new Draft(visit);
  let catalog, graph, unplanned, refusal;
  let isPending = false;
  const sought = visit.kept("search", { text: "" });

  visit.follow({
    ...CATALOG_CHANGES,
    poll: () => (unplanned ? 5000 : CATALOG_CHANGES.poll()),
    async load(_, show) {
      catalog = await get("engine/catalog");
      draft.goals = draft.goals.filter((id) => catalog.steps[id]);
      if (!catalog.spaces[draft.space]) draft.space = "";
      await replan(show);
    },
  });

  async function replan(draw = visit.draw) {
    unplanned = await visit.attempt(() => draft.replan(catalog));
    const given = draft.given.map(({ name }) => name);
    graph = draft.plan && new Graph(draft.plan, given, visit.draw);
    draw();
    graph?.fit();
  }

  function aim(change) {
    Object.assign(draft, change);
    draft.inputForm.forgive();
    refusal = null;
    visit.remember({ goal: draft.goals, space: draft.space });
    visit.draw();
    replan();
  }

  function find(text) {
    sought.text = text;
    visit.draw();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (isPending) return;
    [refusal, isPending] = [null, true];
    visit.draw();
    const form = event.target;
    refusal = await visit.attempt(async () => {
      visit.go(`flows/${await draft.start()}`);
      if (form.isConnected) unseenStart.forget(); // or else the user has left, and does not see the Flow
    });
    isPending = false;
    visit.draw();
    focusMistake();
  }

  function planned() {
    if (unplanned) return complaint(unplanned.message);
    if (!graph)
      return h(
        "div.card",
        empty("Pick a goal", "Argyll works out which Steps lead to it, and which inputs they need."),
      );
    return [
      graph.view(),
      visit.mayOperate
        ? card("Inputs", null, form(draft, { refusal, isPending, onsubmit, onOptional: () => replan() }))
        : forReaders(draft),
    ];
  }

  return () => [
    heading(visit.mayOperate ? "Start a Flow" : "Plan a Flow"),
    Object.keys(catalog.steps).length
      ? h(
          "div.columns.picker-first",
          goalPicker(catalog, draft, sought.text, find, aim),
          h("div.stack", planned()),
        )
      : h("div.card", noSteps()),
  ];
}

function goalPicker(catalog, draft, wanted, find, aim) {
  const steps = matching(Object.values(catalog.steps), wanted);
  const drop = (id) =>
    chip(id, `Drop the goal ${id}`, () => aim({ goals: draft.goals.filter((goal) => goal !== id) }));
  const listed = steps.slice(0, MOST_LISTED);
  const spaces = Object.keys(catalog.spaces).map((id) => [id, `Within the Space ${id}`]);
  const choice = ({ id, name }) => {
    const checked = draft.goals.includes(id);
    const onchange = () =>
      aim({ goals: checked ? draft.goals.filter((goal) => goal !== id) : [...draft.goals, id] });
    return h(
      "label.choice",
      { key: id },
      h("input", { type: "checkbox", checked, onchange }),
      h("span", id, name !== id && h("small.muted", name)),
    );
  };
  return card(
    "Goals",
    null,
    h(
      "div.part.stack",
      search("Find a Step", wanted, find),
      spaces.length > 0 &&
        select("Space", [["", "In the whole catalog"], ...spaces], draft.space, (space) => aim({ space })),
    ),
    h(
      "div.choices",
      listed.map(choice),
      steps.length > listed.length &&
        remark(`Search to find ${count(steps.length - listed.length, "more Step")}.`),
      !steps.length && remark("No Step matches."),
    ),
    draft.goals.length > 0 && h("div.part", h("h3", "Picked"), h("span.tags", draft.goals.map(drop))),
  );
}

function form(draft, { refusal, isPending, onsubmit, onOptional }) {
  const { inputForm, required, optional } = draft;
  return h(
    "form",
    { onsubmit, "aria-busy": isPending },
    h("div.part", required.length ? inputForm.view(required) : h("p.muted", "This plan requires no inputs.")),
    optional.length > 0 && h("div.part", h("h3", "Optional"), inputForm.view(optional, onOptional)),
    h("div.part", draft.particularsForm.view(draft.particulars)),
    h(
      "div.part.spread",
      h("button.primary", { "aria-disabled": isPending }, isPending ? "Starting…" : "Start"),
      refusal && complaint(refusal.message),
    ),
  );
}

function forReaders({ required }) {
  const needs = required.length
    ? `This plan requires ${required.map(({ name }) => name).join(", ")}.`
    : "This plan requires no inputs.";
  return card(
    "Inputs",
    null,
    h("p.padded", needs, h("span.muted", " Starting it takes an operator's token.")),
  );
}
