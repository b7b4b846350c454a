// Opens the page that the address names, and draws it.

import { currentAddress } from "./address.js";
import { keepsNumbers } from "./json.js";
import { begin, isLocked } from "./session.js";
import { shell } from "./shell.js";
import { h, render } from "./ui/dom.js";
import { empty } from "./ui/parts.js";
import { Visit } from "./visit.js";

const root = document.getElementById("console");
let session = null;
let visit = null;

function open(signedIn) {
  if (!(session = signedIn)) return;
  const moved = visit !== null;
  visit?.leave();
  visit = new Visit(currentAddress(), session, draw);
  draw();
  if (moved) root.querySelector("main").focus({ preventScroll: true });
}

function close() {
  visit?.leave();
  session = visit = null;
}

function draw() {
  if (!visit || isLocked()) return;
  document.title = `${visit.title} · Argyll`;
  render(root, shell(session, visit));
  visit.restoreScroll();
}

if (keepsNumbers) {
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => open(session));
  begin({ open, close, draw });
} else {
  render(
    root,
    h(
      "main",
      empty("This browser is too old", "It would round large numbers. Update it to use the console."),
    ),
  );
}
