// Renders openapi.json, with a form on each route that calls it.

import { element } from "./dom.js";

const spec = await (await fetch("openapi.json")).json();

const resolve = (schema) => spec.components.schemas[schema.$ref?.split("/").pop()] ?? schema;

/** Text in which backticks mark code. */
const prose = (text = "") =>
  text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

/** A schema in the notation of TypeScript. */
function typeOf(reference, indent = "") {
  const schema = resolve(reference);
  const choices = schema.enum ?? (schema.const ? [schema.const] : null);
  if (choices) return choices.map((choice) => JSON.stringify(choice)).join(" | ");
  if (schema.anyOf) {
    const options = schema.anyOf.filter((option) => option.type !== "null");
    return options.map((option) => typeOf(option, indent)).join(" | ");
  }
  if (schema.items) return `${typeOf(schema.items, indent)}[]`;
  if (schema.properties) {
    const lines = Object.entries(schema.properties).map(([name, field]) => {
      const optional = schema.required?.includes(name) ? "" : "?";
      const note = field.description ? `  // ${field.description}` : "";
      return `${indent}  ${name}${optional}: ${typeOf(field, `${indent}  `)}${note}\n`;
    });
    return `{\n${lines.join("")}${indent}}`;
  }
  const values = schema.additionalProperties;
  if (values) return `{[key]: ${typeOf(values, indent)}}`;
  return schema.format === "binary" ? "file" : schema.type;
}

function parametersOf(operation) {
  if (!operation.requestBody) return operation.parameters ?? [];
  const [{ schema }] = Object.values(operation.requestBody.content);
  const { properties, required = [] } = resolve(schema);
  return Object.entries(properties).map(([name, field]) => ({
    name,
    schema: field,
    required: required.includes(name),
  }));
}

function parameterRow({ name, schema, required }) {
  const [example = ""] = schema.examples ?? [];
  const input = element("input", { name, ariaLabel: name, required });
  if (schema.format === "binary") input.type = "file";
  else input.value = typeof example === "string" ? example : JSON.stringify(example);
  input.dataset.structured = ["array", "object"].includes(schema.type) || "";
  return element(
    "div",
    { className: "parameter" },
    element("div", {}, element("code", {}, name), required ? element("small", {}, "required") : ""),
    element("div", {}, element("pre", {}, typeOf(schema)), ...prose(schema.description)),
    input,
  );
}

async function tryOut(path, method, form) {
  const inputs = [...form.querySelectorAll("input")].filter((input) => input.value);
  const values = Object.fromEntries(
    inputs.map(({ name, value, dataset }) => [name, dataset.structured ? JSON.parse(value) : value]),
  );
  const key = document.getElementById("key").value.trim();
  const request = { method, headers: key ? { Authorization: `Bearer ${key}` } : {} };
  let url = path.slice(1).replace(/\{(\w+)\}/, (_, name) => encodeURIComponent(values[name]));
  if (method !== "post") url += `?${new URLSearchParams(values)}`;
  else if (form.querySelector("[type=file]")) request.body = new FormData(form);
  else {
    request.body = JSON.stringify(values);
    request.headers["Content-Type"] = "application/json";
  }
  const response = await fetch(url, request);
  const isJson = response.headers.get("Content-Type") === "application/json";
  const body = isJson ? JSON.stringify(await response.json(), null, 2) : await response.text();
  return `${response.status} ${response.statusText}\n${body}`;
}

function route(path, method, operation) {
  const [[status, success]] = Object.entries(operation.responses);
  const reply = success.content?.["application/json"].schema;
  const answer = element("pre", { className: "answer", role: "status" });
  const form = element(
    "form",
    {},
    element("p", {}, ...prose(operation.description)),
    ...parametersOf(operation).map(parameterRow),
    element("h3", {}, `Reply: ${status}`),
    reply ? element("pre", { className: "reply" }, typeOf(reply)) : "",
    element("button", {}, "Try it"),
    answer,
  );
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    answer.textContent = await tryOut(path, method, form).catch(String);
  });
  const summary = element(
    "summary",
    {},
    element("b", { className: method }, method),
    element("code", {}, path),
    element("span", {}, operation.summary),
  );
  return element("details", { className: "card" }, summary, form);
}

function section({ name, description }) {
  const routes = Object.entries(spec.paths).flatMap(([path, operations]) =>
    Object.entries(operations)
      .filter(([, operation]) => operation.tags.includes(name))
      .map(([method, operation]) => route(path, method, operation)),
  );
  return element("section", {}, element("h2", {}, name), element("p", {}, description), ...routes);
}

document
  .querySelector("main")
  .append(element("p", {}, ...prose(spec.info.description)), ...spec.tags.map(section));
