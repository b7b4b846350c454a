// One stay on one page. A page is a function that takes its Visit and returns a function that draws it.

import { address } from "./address.js";
import { Refusal } from "./engine/api.js";
import { Follower } from "./engine/follower.js";
import { recall } from "./memory.js";
import { PAGES } from "./pages/index.js";
import { h } from "./ui/dom.js";
import { Pager, complaint, empty, link } from "./ui/parts.js";

const TICK = 1000;
const TIME_TO_FILL = 3000; // for a page that loads in parts to reach the length that it had

let visits = 0;

export class Visit {
  key = ++visits;
  dialog = null;
  notice = null; // what came of the user's last action
  #memory = recall();
  #scrollWanted = this.#memory.scroll ?? 0;
  #shownAt;
  #session;
  #path;
  #view;
  #follower;
  #ticker;
  #left = false;

  constructor({ name, id, params }, session, draw) {
    const entry = PAGES.get(name);
    const page = id === null ? null : entry?.[id ? "one" : "all"];
    Object.assign(this, {
      id,
      params,
      draw,
      section: entry?.section,
      title: page ? id || entry.title : "Not found",
    });
    this.mayOperate = !["approver", "reader"].includes(session.role);
    this.isAdmin = session.role === "admin";
    this.#session = session;
    this.#path = id ? `${name}/${id}` : name;
    this.#view = page?.(this);
  }

  /** A status: whether what the page shows can be trusted to be current. */
  get connection() {
    const failure = this.#follower?.failure;
    if (failure?.status === 0 || this.#session.socket.state === "lost") return "lost";
    return failure?.passing || this.#follower?.isLate ? "behind" : this.#session.socket.state;
  }

  /** The page is first drawn once this source has loaded. */
  follow(source) {
    this.#follower = new Follower(this.#session.socket, source, () => {
      if (this.#follower.failure?.status === 401) this.#expire();
      this.draw();
    });
  }

  refresh() {
    this.#follower.refresh();
  }

  /** Redraws each second while `needed()`, for a page that shows time passing. */
  tick(needed) {
    this.#ticker = setInterval(() => this.#follower.loaded && needed() && this.draw(), TICK);
  }

  /** Writes the page's state into the address, so that it can be shared and reloaded. */
  remember(params) {
    history.replaceState(history.state, "", address(this.#path, params));
  }

  /** An object that the page gets again when the user comes Back to it. */
  kept(name, fresh = {}) {
    return (this.#memory[name] ??= fresh);
  }

  pager(name, size, onTurn = this.draw) {
    return new Pager(size, onTurn, this.kept(`page of ${name}`));
  }

  go(path) {
    if (!this.#left) location.hash = address(path);
  }

  /** Makes a request of the user's, and returns the Refusal, if there was one. */
  async attempt(request) {
    try {
      await request();
      return null;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.status === 401) this.#expire();
      return error;
    }
  }

  /** The same for a button that asks nothing first. A refusal is shown above the page. */
  async act(request) {
    this.notice = null;
    const refusal = await this.attempt(request);
    if (refusal) this.notice = complaint(refusal.message);
    this.refresh();
    this.draw();
  }

  view() {
    const back = link("flows", "Go to the Flows");
    if (!this.#view) return empty("There is no such page", back, ".");
    const { loaded, failure } = this.#follower;
    if (failure?.status === 404) return empty("Not found", h("span.said", failure.message), ". ", back, ".");
    return [
      this.dialog?.view(),
      this.notice && h("div.notice", this.notice),
      failure && complaint(failure.message),
      loaded ? this.#view() : !failure && h("p.loading", "Loading…"),
    ];
  }

  /** The browser can't do this itself, since the page is still empty when it would. */
  restoreScroll() {
    if (this.#scrollWanted === null) return;
    if (this.#follower?.loaded) this.#shownAt ??= performance.now();
    const hasGivenUp = performance.now() - this.#shownAt > TIME_TO_FILL;
    if (!hasGivenUp) scrollTo(0, this.#scrollWanted);
    if (hasGivenUp || scrollY > this.#scrollWanted - 1) this.#scrollWanted = null;
  }

  leave() {
    this.#memory.scroll = this.#scrollWanted ?? scrollY;
    this.#left = true;
    this.dialog = null;
    this.#follower?.stop();
    clearInterval(this.#ticker);
  }

  #expire() {
    this.#session.signOut("The engine no longer accepts your token.");
  }
}
