// Fields from a JSON Schema. Each is `{node, read}`, where `read` gives undefined for one left blank.
// Nothing is checked here: the server has the last word, and names the field.

import { Refusal } from "./api.js";
import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { group, labelled, select } from "./form.js";
import { words } from "./format.js";

/** A schema can refer to itself. Below this depth a value is written as JSON. */
const MAX_DEPTH = 5;
const STRAY = { description: "This is not one of its parameters. Empty the field to remove it." };
const NUMBER = /^-?(\d+\.?\d*|\.\d+)(e-?\d+)?$/;
/** In many countries this is a number of thousands. */
const GROUPED = /^[1-9]\d{0,2}(\.\d\d0|(,\d{3})+|(\.\d{3}){2,})$/;

/** A schema without its references, and without its choice of null. */
export function plain(schema, root, hops = 0) {
  const { $ref, anyOf, ...own } = Object(schema);
  const branches = anyOf?.filter((branch) => branch.type !== "null");
  const inner = $ref ? root.$defs?.[$ref.split("/").at(-1)] : branches?.length === 1 && branches[0];
  if (inner && hops < MAX_DEPTH) return { ...plain(inner, root, hops + 1), ...own };
  const types = [own.type].flat().filter((type) => type !== "null");
  const choices = own["x-choices"] ?? own.enum ?? own.oneOf?.flatMap((branch) => branch.enum ?? [branch.const]);
  const areWords = choices?.every((choice) => typeof choice === "string" || choice === null);
  return {
    ...own,
    type: types.length === 1 ? types[0] : undefined,
    choices: areWords ? choices.filter(Boolean) : undefined,
  };
}

/** The fields of an object's properties. `usual` holds the values that apply when one is left blank. */
export function fields(schema, { root = schema, path = "", value, usual, depth = 0, omit = [] } = {}) {
  const { properties = {}, required = [], default: defaults } = plain(schema, root);
  // A key that the schema lacks gets a field too, or it could be neither saved nor removed.
  const strays = Object.keys(value ?? {}).filter((key) => !Object.hasOwn(properties, key));
  const own = [...Object.entries(properties), ...strays.map((key) => [key, STRAY])]
    .filter(([key]) => !omit.includes(key))
    .map(([key, property]) => {
      const label = words(key) + (required.includes(key) ? " (required)" : "");
      const place = {
        root,
        path: path ? `${path}.${key}` : key,
        value: value?.[key],
        usual: usual?.[key] ?? defaults?.[key],
        depth,
      };
      return [key, field(label, plain(property, root), place)];
    });
  const read = () => {
    const entries = Object.entries({ ...value, ...Object.fromEntries(own.map(([key, { read }]) => [key, read()])) });
    const given = entries.filter(([, inner]) => inner !== undefined);
    return given.length ? Object.fromEntries(given) : undefined;
  };
  return {
    node: h(
      "div.fields",
      own.map(([, { node }]) => node),
    ),
    read,
  };
}

/** Whether the controls for a schema can show a value, which a model may have made up. */
function fits(schema, root, value) {
  if (value == null) return true;
  if (schema.type === "array")
    return Array.isArray(value) && value.every((item) => fits(plain(schema.items, root), root, item));
  return schema.properties
    ? value.constructor === Object
    : !schema.type || schema.type === "object" || typeof value !== "object";
}

export function field(label, wanted, place) {
  const { root, path, value, depth } = place;
  const schema = fits(wanted, root, value) ? wanted : { description: wanted.description };
  const [items, usual] = [plain(schema.items, root), place.usual ?? schema.default ?? undefined];
  if (depth < MAX_DEPTH && schema.properties) {
    const { node, read } = fields(schema, { ...place, depth: depth + 1 });
    return { node: group(label, path, schema.description, node), read };
  }
  if (depth < MAX_DEPTH && schema.type === "array" && items.properties) return rows(label, schema, items, place);
  const { control, read, hint, caution } = controlFor(schema, items, { path, value, usual });
  const help = [schema.description, hint].filter(Boolean).join(" ");
  const node = control.matches("div") ? group(label, path, help, control) : labelled(label, path, control, help);
  if (caution) control.after(caution);
  // A control cannot show every value, such as an empty list, so one that nobody touches keeps it.
  let isTouched = false;
  control.addEventListener("input", () => (isTouched = true));
  return { node, read: () => (isTouched ? read() : value) };
}

function controlFor(schema, items, { path, value, usual }) {
  const isScalar = ({ type }) => ["string", "integer", "number"].includes(type);
  const typed = (tag, text, placeholder, attributes) =>
    Object.assign(h(tag, { placeholder, spellcheck: "false", ...attributes }), { value: text ?? "" });
  // A value that is not among the choices stays one, so that opening a form changes nothing.
  const known = schema.choices ?? items.choices;
  const choices = known && [...new Set([...known, ...[value ?? []].flat().map(String)])];
  if (choices && schema.type === "array") return checkboxes(choices, value, usual);
  if (schema.choices || schema.type === "boolean") {
    const options = choices?.map((choice) => [choice, choice]) ?? [
      ["true", "yes"],
      ["false", "no"],
    ];
    const named = options.find(([own]) => own === String(usual))?.[1];
    const control = select([["", named ? `Default (${named})` : "Not set"], ...options], String(value));
    return {
      control,
      read: () => (control.value ? (schema.choices ? control.value : control.value === "true") : undefined),
    };
  }
  if (schema.type === "array" && isScalar(items)) {
    const control = typed("textarea", value?.join("\n"), usual?.join("\n"), { rows: 2 });
    const lines = () =>
      control.value
        .split("\n")
        .map((line) => scalar(items, line.trim(), path))
        .filter((line) => line !== undefined);
    const hint = "Put each item on its own line. A comma does not separate items.";
    return { control, read: () => (lines().length ? lines() : undefined), hint, caution: commaCaution(control) };
  }
  if (isScalar(schema)) {
    const isLong = schema.maxLength > 200 || /(prompt|expression|rubric)$/.test(path) || String(value).includes("\n");
    const control = typed(isLong ? "textarea" : "input", value, usual, {
      inputmode: schema.type === "string" ? null : "decimal",
    });
    return { control, read: () => scalar(schema, control.value, path) };
  }
  const control = typed("textarea.code", JSON.stringify(value, null, 2), JSON.stringify(usual), { rows: 2 });
  const read = () => {
    try {
      return control.value.trim() ? JSON.parse(control.value) : undefined;
    } catch (error) {
      throw new Refusal({ field: path, message: `This is not JSON: ${error.message}.` });
    }
  };
  return { control, read, hint: "In JSON." };
}

function checkboxes(choices, value, usual) {
  const boxes = choices.map((choice) =>
    h("input", { type: "checkbox", value: choice, checked: (value ?? usual)?.includes(choice) }),
  );
  const control = h(
    "div.choices",
    boxes.map((box) => h("label", box, box.value)),
  );
  const chosen = () => boxes.filter((box) => box.checked).map((box) => box.value);
  return { control, read: () => (chosen().length || usual ? chosen() : undefined) };
}

/** A comma can be part of a regex, a glob or a sentence, so a line with one is pointed out and never split. */
function commaCaution(control) {
  const caution = h("p.notice", { "data-tone": "ask", role: "status", hidden: true });
  control.addEventListener("input", () => {
    const line = control.value.split("\n").findIndex((text) => text.includes(",")) + 1;
    caution.hidden = !line;
    fill(
      caution,
      line > 0 && `Line ${line} has a comma, and is saved as one item. If it is several, give each a line.`,
    );
  });
  return caution;
}

/** What is not a number is sent as it is, for the server to refuse by name. */
function scalar({ type }, text, path) {
  const figure = text.trim();
  if (!figure || type === "string") return figure ? text : undefined;
  if (GROUPED.test(figure))
    throw new Refusal({
      field: path,
      message: `This could be read in two ways. Write ${figure.replace(/\D/g, "")} with no separator, or a fraction such as 1.5.`,
    });
  return NUMBER.test(figure) ? Number(figure) : text;
}

/** A list of objects, each with fields of its own. */
function rows(label, schema, items, place) {
  const list = h("div.rows");
  let current = [];
  const values = () => current.map((row) => row.read() ?? {});
  const show = (all) => {
    current = all.map((value, index) =>
      fields(items, { root: place.root, path: `${place.path}.${index}`, value, depth: place.depth + 1 }),
    );
    const without = (index) => button("Remove", () => edit(values().toSpliced(index, 1)), { class: "quiet" });
    list.replaceChildren(...current.map(({ node }, index) => h("div.row", node, without(index))));
  };
  const edit = (all) => {
    show(all);
    list.dispatchEvent(new Event("input", { bubbles: true }));
  };
  show(place.value ?? []);
  const more = button("Add one", () => edit([...values(), {}]));
  const read = () => (current.length ? values() : place.value?.length === 0 ? [] : undefined);
  return { node: group(label, place.path, schema.description, list, more), read };
}
