// This namespace's tokens: making one, which is shown once, and revoking one.

import { get, post, remove } from "../engine/api.js";
import { Dialog, STAY, choice, textField } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { button, empty, heading, link, table, tags, warning } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { count, fromNow, moment } from "../ui/words.js";
import { CATALOG_CHANGES } from "./catalog.js";

const DAY = 86_400_000;
const ROLES = {
  approver: "Only answers the waits that are assigned to it",
  reader: "Reads Flows and definitions",
  operator: "Also starts, cancels and mends Flows",
  runner: "Also takes work. An application needs no more",
  admin: "Everything in this namespace",
};

export function tokensPage(visit) {
  const pager = visit.pager("tokens", 50);
  let tokens;
  visit.follow({
    ...CATALOG_CHANGES,
    poll: () => 15_000,
    async load() {
      ({ tokens } = await get("engine/tokens"));
    },
  });
  const columns = {
    Name: ({ name }) => h("span.id", link("audit", name, { actor: name })),
    Role: ({ role }) => role,
    Groups: ({ groups }) => tags(groups),
    Made: ({ created_at }) => moment(created_at),
    Expires: ({ expires_at }) =>
      Date.parse(expires_at) < Date.now()
        ? badge("stopped", "Expired")
        : expires_at
          ? fromNow(expires_at)
          : "Never",
    "Last used": ({ last_used }) => (last_used ? fromNow(last_used) : "Never"),
    "": ({ name }) => button("Revoke…", () => askToRevoke(visit, name), { class: "small" }),
  };
  return () => [
    heading("Tokens", {
      below:
        "Each is good only in this namespace. Root tokens are in the engine's settings, and are not listed.",
      actions: button("Make a token…", () => askForToken(visit), { class: "primary" }),
    }),
    h(
      "section.card",
      tokens.length
        ? [table(pager.slice(tokens), columns), pager.controls()]
        : empty("No tokens yet", "Give each application and each approver a token of its own."),
    ),
  ];
}

function askForToken(visit) {
  let made, isCopied;
  async function copy() {
    await navigator.clipboard.writeText(made.token);
    isCopied = true;
    visit.draw();
  }
  const shown = () => ({
    title: `The token ${made.name}`,
    body: [
      warning("Copy it now. It is not shown again."),
      h("output.secret", { "aria-label": "New token" }, made.token),
      navigator.clipboard && button(isCopied ? "Copied" : "Copy", copy),
    ],
    dismiss: "Close",
  });
  const content = () => (made ? shown() : { title: "Make a token", body: tokenFields(), confirm: "Make it" });
  new Dialog(visit, content, async ({ name, role, groups, days }) => {
    made = await post("engine/tokens", {
      name: name.trim(),
      role,
      groups: groups
        .split(",")
        .map((group) => group.trim())
        .filter(Boolean),
      expires_at: days === "never" ? null : new Date(Date.now() + days * DAY).toISOString(),
    });
    return STAY;
  });
}

const tokenFields = () => [
  textField("Name", "name", { required: true, autocapitalize: "off" }),
  h(
    "div",
    { role: "radiogroup", "aria-label": "Role" },
    Object.entries(ROLES).map(([value, meaning]) =>
      choice({ type: "radio", name: "role", value, required: true }, value, meaning),
    ),
  ),
  textField("Groups (optional, with commas between)", "groups", { autocapitalize: "off" }),
  h(
    "label.field",
    "Expires",
    h(
      "select",
      { name: "days" },
      [1, 30, 90, 365].map((days) =>
        h("option", { value: days, selected: days === 90 }, `In ${count(days, "day")}`),
      ),
      h("option", { value: "never" }, "Never"),
    ),
  ),
];

function askToRevoke(visit, name) {
  const content = () => ({
    title: `Revoke ${name}?`,
    body: h("p.muted", "Whatever uses it is refused within five seconds. It can't be brought back."),
    confirm: "Revoke",
    danger: true,
  });
  new Dialog(visit, content, () => remove(`engine/tokens/${name}`));
}
