// What surrounds every page: the navigation, the connection and the role.

import { address } from "./address.js";
import { token } from "./engine/api.js";
import { h } from "./ui/dom.js";
import { button } from "./ui/parts.js";
import { badge } from "./ui/status.js";

const WARNINGS = {
  lost: "The connection to the engine is lost",
  behind: "The engine is not keeping up",
};

export function shell(session, visit) {
  const { connection } = visit;
  const sections = {
    overview: "Overview",
    flows: "Flows",
    waits: "Waits",
    start: visit.mayOperate ? "Start a Flow" : "Plan a Flow",
    steps: "Catalog",
    feeds: "Feeds",
  };
  const links = Object.entries(sections).map(([path, text]) =>
    h("a", { href: address(path), "aria-current": path === visit.section ? "page" : null }, text),
  );
  return [
    h(
      "header.bar",
      button("Skip to the content", () => document.querySelector("main").focus(), { class: "skip" }),
      h("span.brand", h("img", { src: "console/icon.svg", alt: "" }), "Argyll"),
      h("nav", { "aria-label": "Main" }, links),
      h("span", { role: "status", "aria-label": "Connection" }, badge(connection)),
      token.get() &&
        h(
          "span.account",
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
