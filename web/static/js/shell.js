// What surrounds every page: the navigation, the connection and the role.

import { address } from "./address.js";
import { token } from "./engine/api.js";
import { h } from "./ui/dom.js";
import { button } from "./ui/parts.js";
import { badge } from "./ui/status.js";

export function shell(session, visit) {
  const connection = visit.cutOff ? "lost" : session.socket.state;
  const sections = {
    flows: "Flows",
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
    connection === "lost" &&
      h(
        "p.offline",
        { role: "alert" },
        "The connection to the engine is lost, so this page may be out of date. It will catch up by itself.",
      ),
    h("main", { key: visit.key, tabindex: -1 }, visit.view()),
  ];
}
