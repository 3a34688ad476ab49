import { useState } from "preact/hooks";
import { describeEnvironment } from "../../../store/keys.js";
import type { Destination, EnvironmentStatus } from "../answers.js";
import { ApiError } from "../client.js";
import { isDefault, environmentOf } from "../environment.js";
import { useAnswer, useSession } from "../session.js";
import { number, sentence, short } from "../words.js";
import { Commits } from "./commits.js";
import { CloseButton, Dialog } from "./dialog.js";
import { Loaded, Notice } from "./states.js";

export const ACTIONS = {
  rollback: {
    verb: "Roll back",
    effect:
      "Its minions get the files of an earlier run. It stays pinned there, and no push is published, until you unpin it.",
  },
  pin: { verb: "Pin", effect: "It keeps these files. No push is published until you unpin it." },
  unpin: {
    verb: "Unpin",
    effect: "It follows its sources again, and their newest commit is published. Push any fix first.",
  },
  release: { verb: "Release", effect: "The run that is held is published as it is, with any failures." },
  promote: {
    verb: "Promote",
    effect: "This release goes to the next stage now, or to everyone after the last.",
  },
  abort: {
    verb: "Abort",
    effect:
      "Every minion is taken back from this release. It is then held until the next push, or until you release it.",
  },
} as const;

export type Action = keyof typeof ACTIONS;

interface Props {
  readonly action: Action;
  readonly environment: EnvironmentStatus;
  readonly onClose: () => void;
}

export function OrderDialog({ action, environment: current, onClose }: Props) {
  const { client, environments, onOrdered } = useSession();
  // An order is about what the admin was shown, even if another push arrives meanwhile.
  const [environment] = useState(current);
  const [outcome, setOutcome] = useState<"sending" | Error>();
  const { verb, effect } = ACTIONS[action];
  const { held, rollout } = environment;
  const about = {
    pin: environment,
    release: held,
    promote: rollout,
    abort: rollout,
    unpin: null,
    rollback: null,
  }[action];

  const send = (form: HTMLFormElement) => {
    const fields = new FormData(form);
    // An abort is right at whichever stage the rollout has reached.
    const shown =
      action === "abort"
        ? { run: rollout?.run }
        : { seen: fields.get("seen") ?? environment.release, run: Number(fields.get("run")) || undefined };
    setOutcome("sending");
    client
      .post(action, { ...environmentOf(environment), ...shown, reason: fields.get("reason") || undefined })
      .then((event) => {
        onClose();
        onOrdered(event);
      }, setOutcome);
  };

  return (
    <Dialog
      title={`${verb} ${describeEnvironment(environment)}?`}
      isBusy={outcome === "sending"}
      onClose={onClose}
    >
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          send(event.currentTarget);
        }}
      >
        <p>{effect}</p>
        {about && about.commits.length > 0 && (
          <div>
            <Commits {...about} />
          </div>
        )}
        {action === "release" && held && <Notice tone="warn">{sentence(held.reason)}</Notice>}
        {action === "rollback" && <RunChoice environment={environment} />}
        {environments.length > 1 && (
          <Notice tone="plain">
            {isDefault(environment)
              ? "This also covers every other environment that the same change reached."
              : "This covers no other pillarenv. An order on the default one covers all that the same change reached."}
          </Notice>
        )}
        <label class="field">
          Reason (optional)
          <input name="reason" maxLength={500} autocomplete="off" />
        </label>
        {outcome instanceof Error && (
          <Notice tone="bad">
            {sentence(outcome.message)}{" "}
            {outcome instanceof ApiError &&
              outcome.mayPass &&
              "The order may still have been recorded: see Events."}
          </Notice>
        )}
        <div class="buttons">
          {outcome === "sending" ? (
            <span class="muted" role="status">
              The order has been sent, and cannot be cancelled…
            </span>
          ) : (
            <>
              <CloseButton>Cancel</CloseButton>
              <button type="submit" class="primary">
                {verb}
              </button>
            </>
          )}
        </div>
      </form>
    </Dialog>
  );
}

/**
 * It starts on where the command would go. The select is required and empty until then, so nothing is sent
 * before its target has been shown.
 */
function RunChoice({ environment }: { readonly environment: EnvironmentStatus }) {
  const choices = useAnswer("rollback-choices", environmentOf(environment), "once");
  const { release, usual, others = [] } = choices.data ?? {};
  const label = ({ run, failed, commits, commitDetails }: Destination) =>
    [
      run !== null && `Run ${run}`,
      run === environment.run ? "what is published now" : failed !== null && `${number(failed)} failed`,
      ...commits.map(short),
      commitDetails[0]?.subject,
    ]
      .filter(Boolean)
      .join(" · ");
  return (
    <>
      <label class="field">
        Back to
        <select key={release} name="run" required>
          {usual ? <option value="usual">{label(usual)}</option> : <option value="">Choose a run</option>}
          {others.map((other) => (
            <option key={other.run} value={other.run ?? ""}>
              {label(other)}
            </option>
          ))}
        </select>
      </label>
      {release && <input type="hidden" name="seen" value={release} />}
      <Loaded resource={choices}>
        {({ refusal }) => refusal !== null && <Notice tone="warn">{sentence(refusal)}</Notice>}
      </Loaded>
    </>
  );
}
