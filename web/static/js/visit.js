// One stay on one page. A page is a function that takes its Visit and returns a function that draws it.

import { address } from "./address.js";
import { Refusal } from "./engine/api.js";
import { Follower } from "./engine/follower.js";
import { recall } from "./memory.js";
import { INBOX, PAGES } from "./pages/index.js";
import { h } from "./ui/dom.js";
import { Pager, complaint, empty, link } from "./ui/parts.js";

const TICK = 1000;
const TIME_TO_FILL = 3000; // for a page that loads in parts to reach the length that it had
const FRAMES = "main :is(.graph, .timeline, .scrolls, .choices, .cause, pre)"; // which scroll by themselves

let visits = 0;

const scrolling = () => [document.scrollingElement, ...document.querySelectorAll(FRAMES)];

export class Visit {
  key = ++visits;
  dialog = null;
  notice = null; // what came of the user's last action
  #memory = recall();
  #scrollWanted = this.#memory.scroll ?? [[0, 0]];
  #shownAt;
  #session;
  #path;
  #view;
  #follower;
  #ticker;
  #isForbidden;
  #left = false;

  constructor({ name, id, params }, session, draw) {
    if (session.isOnlyApprover) [name, id] = ["waits", ""];
    const entry = session.isOnlyApprover ? INBOX : PAGES.get(name);
    const page = id === null ? null : entry?.[id ? "one" : "all"];
    Object.assign(this, {
      id,
      params,
      draw,
      section: entry?.section,
      title: page ? id || entry.title : "Not found",
    });
    this.mayOperate = session.mayOperate;
    this.isAdmin = session.isAdmin;
    this.#isForbidden = Boolean(entry?.forAdmins) && !this.isAdmin;
    this.#session = session;
    this.#path = id ? `${name}/${id}` : name;
    this.#view = !this.#isForbidden && page?.(this);
  }

  mayAnswer(wait) {
    return this.#session.mayAnswer(wait);
  }

  /** A status: whether what the page shows can be trusted to be current. */
  get connection() {
    const failure = this.#follower?.failure;
    if (failure?.status === 0 || this.#session.socket.state === "lost") return "lost";
    return failure?.passing || this.#follower?.isLate ? "behind" : this.#session.socket.state;
  }

  /** The page is first drawn once this source has loaded. */
  follow(source) {
    this.#follower = new Follower(this.#session.socket, source, this.draw);
  }

  refresh() {
    this.#follower?.refresh();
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

  go(path, params) {
    if (!this.#left) location.hash = address(path, params);
  }

  /** Makes a request of the user's, and returns the Refusal, if there was one. */
  async attempt(request) {
    try {
      await request();
      return null;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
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
    if (this.#isForbidden) return empty("This page is for admins", back, ".");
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
    const frames = scrolling();
    const reaches = ([left, top], index) => {
      if (index > 0 && !left && !top) return true;
      frames[index]?.scrollTo(left, top);
      return frames[index]?.scrollLeft > left - 1 && frames[index].scrollTop > top - 1;
    };
    if (hasGivenUp || this.#scrollWanted.map(reaches).every(Boolean)) this.#scrollWanted = null;
  }

  leave() {
    this.#memory.scroll = this.#scrollWanted ?? scrolling().map((each) => [each.scrollLeft, each.scrollTop]);
    this.#left = true;
    this.dialog = null;
    this.#follower?.stop();
    clearInterval(this.#ticker);
  }
}
