// Signs in, opens the page that the address names, and draws it.

import { currentAddress } from "./address.js";
import { Refusal, get, token } from "./engine/api.js";
import { Socket } from "./engine/socket.js";
import { keepsNumbers } from "./json.js";
import { forgetAll } from "./memory.js";
import { signInForm } from "./pages/sign-in.js";
import { shell } from "./shell.js";
import { h, render } from "./ui/dom.js";
import { empty } from "./ui/parts.js";
import { Visit } from "./visit.js";

const RETRY = 2000;

const root = document.getElementById("console");
let session = null;
let visit = null;
let hasSignOn = null;

async function signIn() {
  try {
    hasSignOn ??= "client_id" in (await get("console/sign-on.json"));
    const { role } = await get("engine/access");
    session ??= { role, socket: new Socket(draw), signOut };
    open();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 401) return signOut(token.get() && "That token is not valid.");
    if (error.status === 403 && token.get()) return signOut(`That was refused: ${error.message}.`);
    render(root, h("main", empty("The engine is out of reach", error.message, " Trying again…")));
    setTimeout(signIn, RETRY);
  }
}

function signOut(reason) {
  visit?.leave();
  session?.socket.close();
  session = visit = null;
  token.forget();
  forgetAll();
  document.title = "Sign in · Argyll";
  render(root, signInForm(reason, hasSignOn, signIn, signOut));
  root.querySelector("input").focus();
}

function open() {
  if (!session) return;
  const moved = visit !== null;
  visit?.leave();
  visit = new Visit(currentAddress(), session, draw);
  draw();
  if (moved) root.querySelector("main").focus({ preventScroll: true });
}

function draw() {
  if (!visit) return;
  document.title = `${visit.title} · Argyll`;
  render(root, shell(session, visit));
  visit.restoreScroll();
}

if (keepsNumbers) {
  history.scrollRestoration = "manual";
  addEventListener("hashchange", open);
  signIn();
} else {
  render(
    root,
    h(
      "main",
      empty("This browser is too old", "It would round large numbers. Update it to use the console."),
    ),
  );
}
