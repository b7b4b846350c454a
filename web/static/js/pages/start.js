// Pick goals, see the plan, give the inputs, start.

import { get } from "../engine/api.js";
import { Draft } from "../flow/draft.js";
import { Graph } from "../flow/graph.js";
import { inputField } from "../flow/inputs.js";
import { h } from "../ui/dom.js";
import { button, card, complaint, empty, heading, search, select } from "../ui/parts.js";
import { count } from "../ui/words.js";
import { CATALOG_CHANGES, matching, noSteps } from "./catalog.js";

const MOST_LISTED = 200;

export function startPage(visit) {
  const draft = new Draft(visit.params.getAll("goal"), visit.params.get("space") ?? "");
  let catalog, graph, unplanned, refusal;
  let [wanted, complain] = ["", false];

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
    const given = [...draft.required, ...draft.filled].map(({ name }) => name);
    graph = draft.plan && new Graph(draft.plan, given, visit.draw);
    draw();
    graph?.fit();
  }

  function aim(change) {
    Object.assign(draft, change);
    [refusal, complain] = [null, false];
    visit.remember({ goal: draft.goals, space: draft.space });
    visit.draw();
    replan();
  }

  function find(text) {
    wanted = text;
    visit.draw();
  }

  async function onsubmit(event) {
    event.preventDefault();
    [refusal, complain] = [null, true];
    if (draft.complete)
      refusal = await visit.attempt(async () => visit.go(`flows/${(await draft.start()).flow_id}`));
    visit.draw();
    event.target.querySelector("[aria-invalid=true]")?.focus();
  }

  function field(input, required) {
    const onInput = (text) => {
      draft.texts.set(input.name, text);
      visit.draw();
    };
    return inputField(input, {
      text: draft.text(input.name),
      required,
      complain,
      onInput,
      onChange: required ? null : () => replan(),
    });
  }

  function planned() {
    if (unplanned) return complaint(unplanned);
    if (!graph)
      return h(
        "div.card",
        empty("Pick a goal", "Argyll works out which Steps lead to it, and which inputs they need."),
      );
    return [
      graph.view(),
      visit.mayOperate ? card("Inputs", null, form(draft, field, refusal, onsubmit)) : forReaders(draft),
    ];
  }

  return () => [
    heading(visit.mayOperate ? "Start a Flow" : "Plan a Flow"),
    Object.keys(catalog.steps).length
      ? h(
          "div.columns.picker-first",
          goalPicker(catalog, draft, wanted, find, aim),
          h("div.stack", planned()),
        )
      : h("div.card", noSteps()),
  ];
}

function goalPicker(catalog, draft, wanted, find, aim) {
  const steps = matching(Object.values(catalog.steps), wanted);
  const drop = (id) =>
    button(`${id} ×`, () => aim({ goals: draft.goals.filter((goal) => goal !== id) }), {
      class: "tag",
      "aria-label": `Drop the goal ${id}`,
    });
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
        h("p.padded.muted", `Search to find ${count(steps.length - listed.length, "more Step")}.`),
      !steps.length && h("p.padded.muted", "No Step matches."),
    ),
    draft.goals.length > 0 && h("div.part", h("h3", "Picked"), h("span.tags", draft.goals.map(drop))),
  );
}

function form(draft, field, refusal, onsubmit) {
  const extra = (label, name, note, placeholder) => {
    const oninput = (event) => (draft[name] = event.target.value);
    const input = h("input", {
      "aria-label": label,
      value: draft[name],
      oninput,
      placeholder,
      autocomplete: "off",
    });
    return h("label.field", label, input, h("small.muted", note));
  };
  const fields = (inputs, required) =>
    h(
      "div.fields",
      inputs.map((input) => field(input, required)),
    );
  return h(
    "form",
    { onsubmit },
    h(
      "div.part",
      draft.required.length ? fields(draft.required, true) : h("p.muted", "This plan requires no inputs."),
    ),
    draft.optional.length > 0 && h("div.part", h("h3", "Optional"), fields(draft.optional, false)),
    h(
      "div.part.fields",
      extra("Flow id", "id", "Optional", draft.madeId),
      extra("Tags", "tags", "Optional, with commas between"),
    ),
    h("div.part.spread", h("button.primary", "Start"), refusal && complaint(refusal)),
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
