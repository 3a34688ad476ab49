import { Dict } from "../values/dict.js";
import { LimitError, meter } from "../values/meter.js";
import { Tuple, type Value } from "../values/value.js";
import type { Node } from "./nodes.js";

interface Extent {
  nodes: number;
  depth: number;
}

const SCALAR_EXTENT: Readonly<Extent> = { nodes: 1, depth: 0 };

export function checkNodeCount(count: number): void {
  if (count > meter.limits.yaml_nodes) throw new LimitError("yaml_nodes", "the number of YAML nodes");
  meter.tick();
}

/** Applies the limits to what a document would be with every alias written out, without writing them. */
export function checkExpansion(root: Node): void {
  const known = new Map<Node, Extent>();
  const measure = (node: Node): Readonly<Extent> => {
    if (node.kind === "scalar") return SCALAR_EXTENT;
    const earlier = known.get(node);
    if (earlier) return earlier;
    const extent = { nodes: 1, depth: 1 };
    const add = (child: Node, levels: number): void => {
      const { nodes, depth } = measure(child);
      extent.nodes += nodes;
      extent.depth = Math.max(extent.depth, depth + levels);
    };
    if (node.kind === "sequence") for (const item of node.items) add(item, 1);
    else
      for (const [key, value] of node.pairs) {
        add(key, 1);
        // Merged pairs land in this mapping, not below it.
        add(value, key.tag === "!!merge" ? 0 : 1);
      }
    checkNodeCount(extent.nodes);
    meter.checkDepth(extent.depth);
    known.set(node, extent);
    return extent;
  };
  meter.step(measure(root).nodes);
}

/** Flags each dict that two paths reach, those inside an aliased list or dict included. */
export function markAliased(root: Value): void {
  const visits = new Map<object, number>();
  const visit = (value: Value): void => {
    if (typeof value !== "object" || value === null) return;
    const count = (visits.get(value) ?? 0) + 1;
    if (count > 2) return;
    visits.set(value, count);
    if (Array.isArray(value)) value.forEach(visit);
    else if (value instanceof Tuple) value.items.forEach(visit);
    else if (value instanceof Dict) {
      value.aliased = count === 2;
      value.forEach(visit);
    }
  };
  visit(root);
  if (root instanceof Dict) root.mayHoldAliases = true;
}
