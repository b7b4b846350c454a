// One stay on one page. A page is a function that takes its Visit and returns a function that draws it.

import { address } from "./address.js";
import { Refusal } from "./engine/api.js";
import { Follower } from "./engine/follower.js";
import { attributesPage, stepPage, stepsPage } from "./pages/steps.js";
import { feedPage } from "./pages/feed.js";
import { feedsPage } from "./pages/feeds.js";
import { flowPage } from "./pages/flow.js";
import { flowsPage } from "./pages/flows.js";
import { schedulesPage } from "./pages/schedules.js";
import { spacePage, spacesPage } from "./pages/spaces.js";
import { startPage } from "./pages/start.js";
import { workersPage } from "./pages/workers.js";
import { h } from "./ui/dom.js";
import { complaint, empty, link } from "./ui/parts.js";

const TICK = 1000;
const PAGES = new Map([
  ["flows", { title: "Flows", section: "flows", all: flowsPage, one: flowPage }],
  ["start", { title: "Start a Flow", section: "start", all: startPage }],
  ["steps", { title: "Steps", section: "steps", all: stepsPage, one: stepPage }],
  ["attributes", { title: "Attributes", section: "steps", all: attributesPage }],
  ["spaces", { title: "Spaces", section: "steps", all: spacesPage, one: spacePage }],
  ["schedules", { title: "Schedules", section: "steps", all: schedulesPage }],
  ["workers", { title: "Workers", section: "steps", all: workersPage }],
  ["feeds", { title: "Feeds", section: "feeds", all: feedsPage, one: feedPage }],
]);

let visits = 0;

export class Visit {
  key = ++visits;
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
    this.mayOperate = session.role !== "reader";
    this.#session = session;
    this.#path = id ? `${name}/${id}` : name;
    this.#view = page?.(this);
  }

  get cutOff() {
    return Boolean(this.#follower?.failure?.passing);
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
    history.replaceState(null, "", address(this.#path, params));
  }

  go(path) {
    if (!this.#left) location.hash = address(path);
  }

  /** Makes a request of the user's, and returns why it was refused, if it was. */
  async attempt(request) {
    try {
      await request();
      return null;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.status === 401) this.#expire();
      return error.message;
    }
  }

  view() {
    const back = link("flows", "Go to the Flows");
    if (!this.#view) return empty("There is no such page", back, ".");
    const { loaded, failure } = this.#follower;
    if (failure?.status === 404) return empty("Not found", h("span.said", failure.message), ". ", back, ".");
    return [
      failure && complaint(failure.message),
      loaded ? this.#view() : !failure && h("p.loading", "Loading…"),
    ];
  }

  leave() {
    this.#left = true;
    this.#follower?.stop();
    clearInterval(this.#ticker);
  }

  #expire() {
    this.#session.signOut("The engine no longer accepts your token.");
  }
}
