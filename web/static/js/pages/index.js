// Every page, by the first part of its address. `all` has no id after that, and `one` has.

import { auditPage } from "./audit.js";
import { batchPage, batchesPage } from "./batches.js";
import { connectionsPage } from "./connections.js";
import { feedPage } from "./feed.js";
import { feedsPage } from "./feeds.js";
import { flowPage } from "./flow.js";
import { flowsPage } from "./flows.js";
import { inboxPage } from "./inbox.js";
import { overviewPage } from "./overview.js";
import { schedulesPage } from "./schedules.js";
import { spacePage, spacesPage } from "./spaces.js";
import { startPage } from "./start.js";
import { stepPage } from "./step.js";
import { attributesPage, stepsPage } from "./steps.js";
import { tokensPage } from "./tokens.js";
import { triggerPage, triggersPage } from "./triggers.js";
import { waitsPage } from "./waits.js";
import { workersPage } from "./workers.js";

export const PAGES = new Map([
  ["overview", { title: "Overview", section: "overview", all: overviewPage }],
  ["flows", { title: "Flows", section: "flows", all: flowsPage, one: flowPage }],
  ["batches", { title: "Batches", section: "flows", all: batchesPage, one: batchPage }],
  ["waits", { title: "Waits", section: "waits", all: waitsPage }],
  ["start", { title: "Start a Flow", section: "start", all: startPage }],
  ["steps", { title: "Steps", section: "steps", all: stepsPage, one: stepPage }],
  ["attributes", { title: "Attributes", section: "steps", all: attributesPage }],
  ["connections", { title: "Connections", section: "steps", all: connectionsPage }],
  ["spaces", { title: "Spaces", section: "steps", all: spacesPage, one: spacePage }],
  ["schedules", { title: "Schedules", section: "steps", all: schedulesPage }],
  ["triggers", { title: "Triggers", section: "steps", all: triggersPage, one: triggerPage }],
  ["workers", { title: "Workers", section: "steps", all: workersPage }],
  ["feeds", { title: "Feeds", section: "feeds", all: feedsPage, one: feedPage }],
  ["tokens", { title: "Tokens", section: "tokens", all: tokensPage, forAdmins: true }],
  ["audit", { title: "Audit log", section: "audit", all: auditPage, forAdmins: true }],
]);

/** Every address leads an approver here. */
export const INBOX = { title: "Inbox", section: "waits", all: inboxPage };
