// The fields of the start form: which a plan has, and how their text becomes values.

import { parse, typeOf } from "../json.js";
import { h } from "../ui/dom.js";

const EXAMPLES = {
  number: "12.5",
  object: '{"key": "value"}',
  array: "[1, 2, 3]",
  null: "null",
  boolean: "true",
};
const PHRASES = {
  string: "text",
  number: "a number",
  boolean: "true or false",
  object: "an object",
  array: "an array",
  null: "null",
};

/** What the plan can use but does not insist on, and what would let a Step that it left out take part. */
export function optionalNames(plan) {
  const unprovided = Object.keys(plan.attributes).filter((name) => !plan.attributes[name].providers.length);
  const names = new Set([...unprovided, ...Object.values(plan.excluded.missing).flat()]);
  return [...names].filter((name) => !plan.required.includes(name)).sort();
}

export function describeInput(name, plan, catalog) {
  const consumers = (plan.attributes[name] ?? catalog.attributes[name])?.consumers ?? [];
  const declared = consumers.map((id) => (plan.steps[id] ?? catalog.steps[id]).attributes[name]);
  const types = new Set(declared.map(typeToGive).filter((type) => type !== "any"));
  const fallback = declared.find((each) => each.optional?.default)?.optional.default;
  return { name, consumers, fallback, type: types.size === 1 ? [...types][0] : "any" };
}

/** The declared type is that of what the Step receives, which is not always what is given. */
function typeToGive(attribute) {
  const { for_each, mapping, collect } = attribute[attribute.role] ?? {};
  if (mapping?.script || ["some", "all", "none"].includes(collect)) return "any";
  return for_each ? "array" : attribute.type;
}

/** Returns {value} or {mistake}. */
export function read({ type }, text) {
  if (type === "string") return { value: text };
  let value;
  try {
    value = parse(text.trim());
  } catch {
    if (type !== "any") return mistyped(type);
    return /^\s*[[{"]/.test(text)
      ? { mistake: "This begins like JSON, but is not valid JSON." }
      : { value: text };
  }
  return type === "any" || value === null || typeOf(value) === type ? { value } : mistyped(type);
}

const mistyped = (type) => ({ mistake: `Give ${PHRASES[type]}, written like ${EXAMPLES[type]}` });

export function inputField(input, { text, required, complain, onInput, onChange }) {
  const { name, type, consumers, fallback } = input;
  const { value, mistake } = text ? read(input, text) : {};
  const wrong = complain && (mistake ?? (required && !text && "This is required."));
  const noteId = `note-${Array.from(name, (letter) => letter.codePointAt(0)).join("-")}`;
  const props = {
    value: text,
    "aria-label": name,
    "aria-describedby": noteId,
    "aria-required": required,
    "aria-invalid": Boolean(wrong),
    oninput: (event) => onInput(event.target.value),
    onchange: onChange,
  };
  const sentAs = type === "any" && value !== undefined && `Sent as ${PHRASES[typeOf(value)]}`;
  const users = `For ${consumers.slice(0, 3).join(", ")}${consumers.length > 3 ? " and others" : ""}`;
  return h(
    "label.field",
    { key: name },
    h("span.spread", h("code", name), h("span.muted", type === "any" ? "text or JSON" : type)),
    control(type, { ...props, placeholder: fallback }),
    h("small", { id: noteId, class: wrong ? "wrong" : "muted" }, wrong || sentAs || users),
  );
}

function control(type, props) {
  if (type === "boolean")
    return h(
      "select",
      props,
      ["", "true", "false"].map((value) => h("option", { value }, value)),
    );
  const typed = { ...props, spellcheck: "false", autocomplete: "off" };
  return type === "object" || type === "array" ? h("textarea", { ...typed, rows: 3 }) : h("input", typed);
}
