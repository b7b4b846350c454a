// Who is signed in, and what they may do. A token that stops working is replaced while the page stays as it is.

import { consoleOf } from "./address.js";
import { Refusal, expiry, forgetTab, get, readAccess, token } from "./engine/api.js";
import { renewQuietly } from "./engine/issuer.js";
import { NO_SOCKET, Socket } from "./engine/socket.js";
import { forgetAll } from "./memory.js";
import { signInForm } from "./pages/sign-in.js";
import { h, render } from "./ui/dom.js";
import { empty } from "./ui/parts.js";
import { listed } from "./ui/words.js";

const RETRY = 2000;
const EXPIRED = "The engine no longer accepts your token. Sign in again to go on where you were.";

const root = document.getElementById("console");
const gate = document.body.appendChild(document.createElement("div"));
let session = null;
let resumption = null; // for which the requests that met an expired token are waiting
let hasSignOn = null;
let pages = null;

class Session {
  constructor(access) {
    Object.assign(this, access);
    this.isOnlyApprover = this.role === "approver";
    this.mayOperate = !["approver", "reader"].includes(this.role);
    this.isAdmin = this.role === "admin";
    this.socket = this.isOnlyApprover ? NO_SOCKET : new Socket(pages.draw);
  }

  mayAnswer({ assignee }) {
    if (!assignee) return this.mayOperate;
    const isOwn = assignee === this.name || this.groups.includes(assignee);
    return this.isAdmin || (isOwn && (this.mayOperate || this.isOnlyApprover || Boolean(this.also_approver)));
  }

  signOut() {
    end();
    forgetTab();
    ask();
  }
}

/** `given` has `open(session)`, `close()` and `draw()`, for the pages. */
export function begin(given) {
  pages = given;
  signIn("That token is not valid.", true);
}

export const isLocked = () => root.classList.contains("locked");

async function signIn(ifRefused = "That token is not valid.", mayRenew = false) {
  try {
    hasSignOn ??= "client_id" in (await get("console/sign-on.json"));
    admit(await readAccess());
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 401 && mayRenew && (await renewQuietly())) return signIn(ifRefused);
    if (error.status === 401) return ask((session || token.get()) && ifRefused);
    if (error.status === 403 && token.get()) return ask(refused(error.message, token.get()));
    if (!session) {
      unlock();
      render(root, h("main", empty("The engine is out of reach", error.message, " Trying again…")));
    }
    setTimeout(() => signIn(ifRefused, mayRenew), RETRY);
  }
}

/** The engine names the namespaces in which the token is good. Following a link takes the token along. */
function refused(message, used) {
  const [, why, own] = /^(.*only in: )(.*)$/.exec(message) ?? [null, message];
  const to = (id) => h("a", { href: consoleOf(encodeURIComponent(id)), onclick: () => token.set(used) }, id);
  return [`That was refused: ${why}`, own && listed(own.split(", ").map(to)), "."];
}

function admit(access) {
  unlock();
  if (session?.name === access.name && session.role === access.role) {
    Object.assign(session, access);
    resumption?.resolve();
    resumption = null;
    return pages.draw();
  }
  if (session) end();
  session = new Session(access);
  expiry.renew = (used) => renew(used); // a new function, by which a request knows that it is this session's
  pages.open(session);
}

function renew(used) {
  if (!resumption && token.get() === used) {
    resumption = Promise.withResolvers();
    signIn(EXPIRED, true);
  }
  return resumption?.promise;
}

/** The requests that wait are never sent, since the next token may be somebody else's. */
function end() {
  pages.close();
  session.socket.close();
  session = resumption = expiry.renew = null;
  forgetAll();
  render(root, []);
}

/** The form is a dialog so that it can cover one that is open, with all that was typed there. */
function ask(reason) {
  token.forget();
  root.classList.add("locked");
  document.title = "Sign in · Argyll";
  const form = signInForm({ reason, hasSignOn, mustStay: session !== null, onToken: signIn, onMistake: ask });
  const onclose = ({ target }) => target.isConnected && target.showModal();
  render(gate, h("dialog.gate", { "aria-label": "Sign in", onclose }, form));
  gate.querySelector("input").focus();
}

function unlock() {
  render(gate, []);
  root.classList.remove("locked");
}
