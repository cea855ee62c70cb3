// One person's side of the chat: what they read, and where they write.

import { element, stamp } from "./dom.js";

/** Fill in the latency and the warning of a preview or a message. */
function annotate(node, turn) {
  const latency = node.querySelector(".latency");
  latency.textContent = turn ? `${Math.max(1, Math.round(turn.milliseconds))} ms` : "";
  latency.title = turn ? `${Math.round(turn.roundTrip)} ms with the network and the queue` : "";
  const doubt = node.querySelector(".doubt");
  doubt.hidden = !turn?.low_confidence;
  doubt.textContent = turn ? `Low confidence: ${Math.floor(100 * turn.confidence)}%` : "";
}

export class Pane {
  constructor(speaker, title, languages, language) {
    this.speaker = speaker;
    this.node = stamp("pane");
    this.node.id = speaker;
    this.node.ariaLabel = title;
    this.find("h2").textContent = title;
    this.find(".avatar").textContent = title[0];
    this.select = this.find("select");
    this.select.ariaLabel = `${title}'s language`;
    this.select.append(...languages.map(({ code, name }) => new Option(name, code)));
    this.select.value = language;
    this.log = this.find(".log");
    this.log.ariaLabel = `What the ${speaker} sees`;
    this.input = this.find("textarea");
    this.input.ariaLabel = `${title}'s message`;
    this.input.addEventListener("input", () => this.fitInput());
    this.input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.find("form").requestSubmit();
    });
  }

  find(selector) {
    return this.node.querySelector(selector);
  }

  get language() {
    return this.select.value;
  }

  get languageName() {
    return this.select.selectedOptions[0].text;
  }

  get text() {
    return this.input.value;
  }

  set text(text) {
    this.input.value = text;
    this.fitInput();
  }

  fitInput() {
    this.input.style.height = "auto";
    this.input.style.height = `${this.input.scrollHeight + 2}px`;
  }

  /** Word the labels for the current pair of languages. */
  relabel(other) {
    this.input.lang = this.language;
    this.input.placeholder = `Write in ${this.languageName}…`;
    this.log.dataset.empty = `The ${this.speaker} reads and writes ${this.languageName} here.`;
    this.find(".into").textContent = other.language;
    this.find(".insist").textContent = `Send as ${this.languageName}`;
  }

  showPreview(turn) {
    const output = this.find("output");
    output.textContent = turn?.translation ?? "";
    output.lang = turn?.target ?? "";
    annotate(this.find(".preview"), turn);
    this.find(".problem").hidden = true;
  }

  showProblem(error) {
    this.showPreview(null);
    this.find(".problem span").textContent = error.message.replace(/^./, (c) => c.toUpperCase());
    this.find(".insist").hidden = !error.message.includes("name the source language");
    this.find(".problem").hidden = false;
  }

  addSent(turn) {
    const bubble = element("p", { className: "bubble", dir: "auto", lang: turn.source }, turn.text);
    this.add(element("article", { className: "message sent" }, bubble));
  }

  addReceived(turn, onInspect) {
    const message = stamp("received");
    Object.assign(message.querySelector(".bubble"), {
      textContent: turn.translation,
      lang: turn.target,
    });
    annotate(message, turn);
    message.querySelector(".inspect").addEventListener("click", onInspect);
    this.add(message);
  }

  add(message) {
    this.log.append(message);
    this.log.scrollTop = this.log.scrollHeight;
  }

  clear() {
    this.log.replaceChildren();
    this.text = "";
    this.showPreview(null);
  }
}
