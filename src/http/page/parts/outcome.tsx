import type { Run } from "../answers.js";
import { Badge, type Tone } from "./states.js";

export const OUTCOME_TONES: Readonly<Record<Run["outcome"], Tone>> = {
  published: "good",
  staged: "info",
  held: "warn",
  lost: "bad",
};

export function Outcome({ run: { outcome } }: { readonly run: Run }) {
  return <Badge tone={OUTCOME_TONES[outcome]}>{outcome}</Badge>;
}
