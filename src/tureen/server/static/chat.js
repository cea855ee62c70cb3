// The conversation: sends what is typed to /conversation and hands the replies to the panes.

import { Pane } from "./pane.js";
import { showSoup } from "./soup.js";

const REMEMBERED_TURNS = 8;
const REMEMBERED_CHARACTERS = 500;
const LONGEST_PREVIEW = 4000;
const EXAMPLE = [
  ["de", "Hallo, mein Paket ist noch nicht angekommen 😕"],
  ["en", "I'm very sorry. Could you give me your order number?"],
  ["de", "Die Nummer ist DE-40721. Ich habe 129,90 € bezahlt."],
  ["en", "Thank you! We will send you a replacement today."],
];

const byId = (id) => document.getElementById(id);

async function fetchJson(path, options) {
  const response = await fetch(path, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("the server cannot be reached");
  });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.error ?? `the server answered ${response.status}`);
  return reply;
}

class Chat {
  history = [];
  previews = new Map(); // for each pane, what aborts its pending preview
  sending = Promise.resolve(); // turns go out one after another, in the order of their sending

  constructor(settings, languages) {
    const { source, target } = settings.language;
    this.pause = settings.frontendTimeout;
    this.panes = [
      new Pane("agent", "Agent", languages, source.code),
      new Pane("customer", "Customer", languages, target.code),
    ];
    for (const pane of this.panes) {
      pane.input.addEventListener("input", () => this.preview(pane));
      pane.select.addEventListener("change", () => this.refresh());
      pane.find(".insist").addEventListener("click", () => this.submit(pane, pane.language));
      pane.find("form").addEventListener("submit", (event) => {
        event.preventDefault();
        this.submit(pane);
      });
    }
    byId("panes").append(...this.panes.map((pane) => pane.node));
    byId("key").hidden = !settings.keyRequired;
    byId("key").addEventListener("change", () => this.refresh());
    byId("formality").addEventListener("change", () => this.refresh());
    byId("example").addEventListener("click", () => this.playExample());
    byId("clear").addEventListener("click", () => this.clear());
    this.refresh();
  }

  other(pane) {
    return this.panes.find((each) => each !== pane);
  }

  paneFor(language) {
    return this.panes.find((pane) => pane.language === language);
  }

  refresh() {
    byId("example").hidden = !EXAMPLE.every(([language]) => this.paneFor(language));
    byId("formality").hidden = !this.paneFor("de");
    for (const pane of this.panes) {
      pane.relabel(this.other(pane));
      this.preview(pane);
    }
  }

  async translate(pane, text, { source, signal }) {
    const start = performance.now();
    const body = JSON.stringify({
      speaker: pane.speaker,
      text,
      source,
      target: this.other(pane).language,
      languages: Object.fromEntries(this.panes.map((each) => [each.speaker, each.language])),
      history: this.history.slice(-REMEMBERED_TURNS),
      formality: byId("formality").value,
      api_key: byId("key").value.trim(),
      explain: true,
    });
    const headers = { "Content-Type": "application/json" };
    const turn = await fetchJson("conversation", { method: "POST", headers, body, signal });
    return { ...turn, roundTrip: performance.now() - start };
  }

  async preview(pane) {
    this.previews.get(pane)?.abort();
    const { text } = pane;
    if (!text.trim() || text.length > LONGEST_PREVIEW) return pane.showPreview(null);
    const controller = new AbortController();
    const { signal } = controller;
    this.previews.set(pane, controller);
    await new Promise((resolve) => setTimeout(resolve, this.pause));
    try {
      const turn = await this.translate(pane, text, { signal });
      signal.throwIfAborted();
      pane.showPreview(turn);
      showSoup(turn);
    } catch (error) {
      if (!signal.aborted) pane.showProblem(error);
    }
  }

  submit(pane, source) {
    const { text } = pane;
    pane.input.focus();
    if (!text.trim()) return;
    pane.text = "";
    this.preview(pane);
    this.send(pane, text, source);
  }

  send(pane, text, source) {
    this.sending = this.sending.then(async () => {
      try {
        this.deliver(pane, await this.translate(pane, text, { source }));
      } catch (error) {
        pane.text = pane.text ? `${text}\n${pane.text}` : text; // nothing typed is ever lost
        pane.showProblem(error);
      }
    });
  }

  deliver(pane, turn) {
    this.history.push({
      speaker: turn.speaker,
      source: turn.source,
      text: turn.text.slice(0, REMEMBERED_CHARACTERS),
      translation: turn.translation.slice(0, REMEMBERED_CHARACTERS),
    });
    pane.addSent(turn);
    this.other(pane).addReceived(turn, () => {
      showSoup(turn);
      byId("soup").focus();
    });
    showSoup(turn);
  }

  playExample() {
    for (const [language, text] of EXAMPLE) this.send(this.paneFor(language), text);
  }

  clear() {
    this.history = [];
    for (const pane of this.panes) {
      this.previews.get(pane)?.abort();
      pane.clear();
    }
    showSoup(null);
  }
}

try {
  new Chat(...(await Promise.all([fetchJson("frontend/settings"), fetchJson("languages")])));
} catch (error) {
  Object.assign(byId("notice"), { hidden: false, textContent: `Cannot start: ${error.message}` });
}
