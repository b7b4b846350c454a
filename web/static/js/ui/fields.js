// A field for a typed value, and how its text becomes that value.

import { parse, typeOf } from "../json.js";
import { h } from "./dom.js";

const EXAMPLES = {
  number: "12.5",
  decimal: "1019.90",
  object: '{"key": "value"}',
  array: "[1, 2, 3]",
  null: "null",
  boolean: "true",
};
const PHRASES = {
  string: "text",
  number: "a number",
  decimal: "a decimal",
  boolean: "true or false",
  object: "an object",
  array: "an array",
  null: "null",
};

/** Returns {value} or {mistake}. */
export function read({ type }, text) {
  if (type === "string") return { value: text };
  if (type === "decimal") return /^\s*-?\d+(\.\d+)?\s*$/.test(text) ? { value: text.trim() } : mistyped(type);
  let value;
  try {
    value = parse(text.trim());
  } catch {
    if (type !== "any") return mistyped(type);
    return /^\s*[[{"]/.test(text)
      ? { mistake: "This begins like JSON, but is not valid JSON." }
      : { value: text };
  }
  return type === "any" || typeOf(value) === type ? { value } : mistyped(type);
}

const mistyped = (type) => ({ mistake: `Give ${PHRASES[type]}, written like ${EXAMPLES[type]}` });

/** The text that `read` makes this value of, as far as the type allows. */
export function textFor(input, value) {
  return typeof value === "string" && read(input, value).value === value ? value : JSON.stringify(value);
}

/** One with a `label` is the console's own, and not an Attribute. */
export function inputField(input, { text, wrong, onInput, onChange }) {
  const { name, label, type, required, note, placeholder } = input;
  const { value } = text ? read(input, text) : {};
  const noteId = `note-${Array.from(label ?? name, (letter) => letter.codePointAt(0)).join("-")}`;
  const props = {
    value: text,
    placeholder,
    "aria-label": label ?? name,
    "aria-describedby": noteId,
    "aria-required": Boolean(required),
    "aria-invalid": Boolean(wrong),
    oninput: (event) => onInput(event.target.value),
    onchange: onChange,
  };
  const sentAs = type === "any" && value !== undefined && `Sent as ${PHRASES[typeOf(value)]}`;
  return h(
    "label.field",
    { key: name },
    label ?? h("span.spread", h("code", name), h("span.muted", type === "any" ? "text or JSON" : type)),
    control(input, props),
    h("small", { id: noteId, class: wrong ? "wrong" : "muted" }, wrong || sentAs || note),
  );
}

function control({ type, sensitive, was }, props) {
  if (type === "boolean")
    return h(
      "select",
      props,
      ["", "true", "false"].map((value) => h("option", { value }, value)),
    );
  const typed = { ...props, spellcheck: "false", autocomplete: "off" };
  const hasLines = type === "object" || type === "array" || was?.includes("\n");
  return hasLines
    ? h("textarea", { ...typed, rows: 3 })
    : h("input", { ...typed, class: sensitive && "masked" });
}
