import { joinText } from "../../values/code-points.js";
import { Dict } from "../../values/dict.js";
import { valueError } from "../../values/errors.js";
import { asNumber, asText, expectText, typeName, wrongType } from "../../values/inspect.js";
import { meter } from "../../values/meter.js";
import { escapeMatches, toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import { expectDict, isText } from "../arguments.js";

const ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** Salt's `xml` filter: scalars in a dict become attributes, and a list repeats its element. */
export function toXml(value: Value): string {
  // A document has one root, and Salt keeps the last.
  const root = expectDict(value, "the input of xml").entries().at(-1);
  if (root === undefined || Array.isArray(root[1]))
    throw valueError("xml needs a dict with one root element");
  const lines = ['<?xml version="1.0" ?>'];
  writeElement(lines, xmlName(root[0]), root[1], 0);
  return joinText([...lines, ""], "\n");
}

function writeElement(lines: string[], tag: string, content: Value, depth: number, listDepth = 0): void {
  meter.step();
  meter.checkDepth(depth + listDepth);
  meter.checkList(lines.length);
  const margin = " ".repeat(depth);
  if (Array.isArray(content)) {
    if (content.length === 0) throw valueError(`xml cannot write the empty list under '${tag}'`);
    for (const item of content) writeElement(lines, tag, item, depth, listDepth + 1);
  } else if (content instanceof Dict) {
    const isNested = ([, item]: [Value, Value]) => item instanceof Dict || Array.isArray(item);
    const children = content.entries().filter(isNested);
    const attributes = content
      .entries()
      .filter((entry) => !isNested(entry))
      .map(([name, item]) => ` ${xmlName(name)}="${escapeXml(toText(item))}"`);
    lines.push(`${margin}<${tag}${joinText(attributes)}${children.length === 0 ? "/" : ""}>`);
    for (const [name, child] of children) writeElement(lines, xmlName(name), child, depth + 1, listDepth);
    if (children.length > 0) lines.push(`${margin}</${tag}>`);
  } else if (isText(content) || asNumber(content) !== undefined) {
    const text = escapeXml(toText(content).replace(/\r\n?/g, "\n"));
    lines.push(asText(content) === "" ? `${margin}<${tag}/>` : `${margin}<${tag}>${text}</${tag}>`);
  } else {
    throw wrongType(content, `xml cannot write the ${typeName(content)} under '${tag}'`);
  }
}

function xmlName(key: Value): string {
  const name = expectText(key, "an XML name");
  if (/^[\p{L}_][\p{L}\p{N}_.:-]*$/u.test(name)) return name;
  throw valueError(`the key '${name}' is not a valid XML name`);
}

function escapeXml(text: string): string {
  if (/[\0-\x08\x0b\x0c\x0e-\x1f]/.test(text)) throw valueError("XML cannot hold a control character");
  return escapeMatches(text, /[&<>"]/g, (character) => ENTITIES[character] as string);
}
