import { type Cursor, isSeparator } from "./cursor.js";

const STANDARD_PREFIX = "tag:yaml.org,2002:";
const VERBATIM_TAG = /!<([-\w;/?:@&=+$.%!~*'(),[\]]+)>/y;
const SHORT_TAG = /(![-\w]*!|!)([-\w;/?:@&=+$.%!~*'()]*)/y;
const YAML_DIRECTIVE = /%YAML[ \t]+0{0,8}1\.0{0,8}[12]/y;
const TAG_DIRECTIVE = /%TAG[ \t]+(![-\w]*!|!)[ \t]+([-\w;/?:@&=+$.%!~*'(),[\]]+)(?!#)/y;
const NOT_A_TAG = 'this is not a valid tag; quote a value that starts with "!"';

/** The prefix that each handle of a `%TAG` line stands for. */
export type TagHandles = ReadonlyMap<string, string>;

/** Reads the `%` lines that may open a document. */
export function readDirectives(cursor: Cursor): TagHandles {
  const handles = new Map<string, string>();
  const seen = new Set<string>();
  while (cursor.column === 0 && cursor.peek() === "%") {
    const start = cursor.offset;
    const complaint = 'a line that starts with "%" must be "%YAML 1.1", "%YAML 1.2" or a %TAG directive';
    const [, handle = "", prefix = ""] =
      cursor.take(YAML_DIRECTIVE) ?? cursor.take(TAG_DIRECTIVE) ?? cursor.fail(complaint);
    if (seen.has(handle)) cursor.fail("this directive repeats an earlier one", start);
    seen.add(handle);
    if (handle !== "") handles.set(handle, decodeUri(cursor, prefix, start));
    cursor.finishLine(complaint);
    cursor.entryMayStart = false;
    cursor.skipToToken();
  }
  if (seen.size > 0 && !cursor.atMarker("---")) cursor.fail('expected "---" after the directives');
  return handles;
}

export function readTag(cursor: Cursor, handles: TagHandles): string {
  const start = cursor.offset;
  const verbatim = cursor.take(VERBATIM_TAG)?.[1];
  const tag = verbatim === undefined ? takeShortTag(cursor, handles) : decodeUri(cursor, verbatim, start);
  if (!isSeparator(cursor.peek()) && !(cursor.flowDepth > 0 && cursor.peek() === ","))
    cursor.fail(NOT_A_TAG, start);
  if (tag.startsWith(STANDARD_PREFIX)) return `!!${tag.slice(STANDARD_PREFIX.length)}`;
  // Spelled out, so that it cannot pass for the standard tag that it looks like.
  return tag.startsWith("!!") ? `!<${tag}>` : tag;
}

function takeShortTag(cursor: Cursor, handles: TagHandles): string {
  const start = cursor.offset;
  const [whole, handle = "", suffix = ""] = cursor.take(SHORT_TAG) ?? [];
  if (whole === "!") return whole;
  const prefix = handles.get(handle) ?? { "!": "!", "!!": STANDARD_PREFIX }[handle];
  if (prefix === undefined || suffix === "") cursor.fail(NOT_A_TAG, start);
  return prefix + decodeUri(cursor, suffix, start);
}

function decodeUri(cursor: Cursor, uri: string, start: number): string {
  try {
    return decodeURIComponent(uri);
  } catch {
    return cursor.fail(NOT_A_TAG, start);
  }
}
