import { useEffect } from "preact/hooks";
import { amendRoute } from "../route.js";
import { count, number } from "../words.js";

export const PAGE = 45;

export function Pages({ offset, total }: { readonly offset: number; readonly total: number }) {
  // A list can shrink under an open page, as the failed minions do when a fix is published.
  useEffect(() => {
    if (offset >= total) amendRoute({ offset: Math.floor((total - 1) / PAGE) * PAGE });
  }, [offset, total]);
  const end = Math.min(total, offset + PAGE);
  const isWhole = offset === 0 && end === total;
  return (
    <div class="row">
      <span class="muted" role="status">
        {!isWhole && `${number(offset + 1)}–${number(end)} of `}
        {count(total, "minion")}
      </span>
      {!isWhole && (
        <div class="row end">
          <button
            type="button"
            disabled={offset === 0}
            onClick={() => amendRoute({ offset: Math.max(0, offset - PAGE) })}
          >
            Previous
          </button>
          <button type="button" disabled={end === total} onClick={() => amendRoute({ offset: end })}>
            Next
          </button>
        </div>
      )}
    </div>
  );
}
