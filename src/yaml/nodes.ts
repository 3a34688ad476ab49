import { DataError } from "../values/errors.js";
import type { Value } from "../values/value.js";

/** A parsed document. An alias is its anchor's own node, so the graph may share nodes but has no cycle. */
export type Node = ScalarNode | SequenceNode | MappingNode;

interface NodeBase {
  /** The standard tags are kept short, as in `!!int`. */
  tag: string;
  readonly offset: number;
  /** Filled in once constructed, so that an alias gives the very same object. */
  value: Value | undefined;
}

export interface ScalarNode extends NodeBase {
  readonly kind: "scalar";
  text: string;
}

export interface SequenceNode extends NodeBase {
  readonly kind: "sequence";
  readonly items: Node[];
}

export interface MappingNode extends NodeBase {
  readonly kind: "mapping";
  pairs: Pair[];
}

export type Pair = readonly [key: Node, value: Node];

export function scalarNode(tag: string, text: string, offset: number): ScalarNode {
  return { kind: "scalar", tag, offset, value: undefined, text };
}

export function sequenceNode(tag: string, items: Node[], offset: number): SequenceNode {
  return { kind: "sequence", tag, offset, value: undefined, items };
}

export function mappingNode(tag: string, pairs: Pair[], offset: number): MappingNode {
  return { kind: "mapping", tag, offset, value: undefined, pairs };
}

/** The message must quote no value, since any value may be a secret. */
export function yamlError(message: string, offset: number): DataError {
  return new DataError("invalid-yaml", message, offset);
}
