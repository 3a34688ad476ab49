import { useState } from "preact/hooks";
import type { EnvironmentStatus } from "../answers.js";
import { useSession } from "../session.js";
import { ACTIONS, type Action, OrderDialog } from "./order-dialog.js";

/** The buttons that change what an environment publishes. The one that fits its trouble stands out. */
export function Orders({ environment }: { readonly environment: EnvironmentStatus }) {
  const { isAdmin } = useSession();
  const [action, setAction] = useState<Action>();
  const { orders, failed, pin, held, rollout } = environment;
  if (!isAdmin) return null;
  const urged = rollout ? rollout.states.regressed > 0 && "abort" : failed > 0 && !held && !pin && "rollback";
  return (
    <>
      {orders.map((order) => (
        <button
          key={order}
          type="button"
          class={order === urged ? "primary" : ""}
          onClick={() => setAction(order)}
        >
          {ACTIONS[order].verb}…
        </button>
      ))}
      {action && (
        <OrderDialog action={action} environment={environment} onClose={() => setAction(undefined)} />
      )}
    </>
  );
}
