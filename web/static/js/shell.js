// What surrounds every page: the namespace, the navigation, the search, the connection and the account.

import { NAMESPACE, address, consoleOf } from "./address.js";
import { token } from "./engine/api.js";
import { placeOf } from "./engine/search.js";
import { h } from "./ui/dom.js";
import { button } from "./ui/parts.js";
import { badge } from "./ui/status.js";

const WARNINGS = {
  lost: "The connection to the engine is lost",
  behind: "The engine is not keeping up",
};

export function shell(session, visit) {
  const { connection } = visit;
  return [
    h(
      "header.bar",
      button("Skip to the content", () => document.querySelector("main").focus(), { class: "skip" }),
      h("span.brand", h("img", { src: "console/icon.svg", alt: "" }), "Argyll"),
      namespaces(session, visit),
      !session.isOnlyApprover && [navigation(visit), searchBox(visit)],
      h("span", { role: "status", "aria-label": "Connection" }, badge(connection)),
      token.get() &&
        h(
          "span.account",
          h("span.one-line", { title: session.name }, session.name),
          h("span.tag", session.role),
          button("Sign out", () => session.signOut()),
        ),
    ),
    WARNINGS[connection] &&
      h(
        "p.offline",
        { role: "alert" },
        `${WARNINGS[connection]}, so this page may be out of date. It will catch up by itself.`,
      ),
    h("main", { key: visit.key, tabindex: -1 }, visit.view()),
  ];
}

function navigation(visit) {
  const sections = {
    overview: "Overview",
    flows: "Flows",
    waits: "Waits",
    start: visit.mayOperate ? "Start a Flow" : "Plan a Flow",
    steps: "Catalog",
    feeds: "Feeds",
    ...(visit.isAdmin && { tokens: "Tokens", audit: "Audit" }),
  };
  const links = Object.entries(sections).map(([path, text]) =>
    h("a", { href: address(path), "aria-current": path === visit.section ? "page" : null }, text),
  );
  return h("nav", { "aria-label": "Main" }, links);
}

/** Each is another document, so no socket, draft or memory of this one goes along. */
function namespaces({ namespaces }, { section }) {
  if (namespaces.length < 2)
    return NAMESPACE !== "default" && h("span.tag", { title: "Namespace" }, NAMESPACE);
  const to = (id) =>
    h("a", { href: consoleOf(id) + address(section ?? ""), "aria-current": id === NAMESPACE }, id);
  return h(
    "details.namespaces",
    h("summary", { "aria-label": `Namespace: ${NAMESPACE}` }, h("span.one-line", NAMESPACE)),
    h("div.card", { role: "group", "aria-label": "Namespaces" }, namespaces.map(to)),
  );
}

function searchBox(visit) {
  async function onsubmit(event) {
    event.preventDefault();
    const form = event.target;
    const text = form.elements.text.value.trim();
    if (!text) return;
    await visit.act(async () => {
      visit.go(...(await placeOf(text)));
      form.reset();
    });
  }
  return h(
    "form.find",
    { role: "search", "aria-label": "All Flows", onsubmit },
    h("input", {
      name: "text",
      type: "search",
      "aria-label": "Find a Flow",
      placeholder: "Id, tag or order number",
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
    }),
  );
}
