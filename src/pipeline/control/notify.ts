import { commitsOf } from "../../release/snapshot.js";
import { digest } from "../../store/digest.js";
import { describeEnvironment, environmentNamed } from "../../store/keys.js";
import { type Event, makeEvent, recordEvent } from "../../store/reporting/events.js";
import { takeRolloutTurn, takeTurn } from "../../store/reporting/health.js";
import { readHistory } from "../../store/reporting/history.js";
import { type Report, readReports } from "../../store/reporting/reports.js";
import { rolloutStatusOf } from "../../store/reporting/rollouts.js";
import { type EnvironmentStatus, statusOf } from "../../store/reporting/status.js";
import { type EnvironmentView, viewEnvironment } from "../../store/view.js";
import { UsageError } from "../../values/usage-error.js";
import { Alarm } from "../alarm.js";
import { isSomeonesHome } from "../fleet/asking.js";
import type { Context } from "../setup.js";

const MOST_CAUSES = 10;
const RETRY_MS = 5000;

/** The address may hold a secret, so no message quotes it. */
function notifyUrl(): URL | undefined {
  const text = process.env.PILLARLINE_NOTIFY_URL;
  if (!text) return undefined;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new UsageError("PILLARLINE_NOTIFY_URL must be an http or https URL, with no user or password");
}

/** Records, logs and sends word when an environment breaks or recovers, and as a rollout moves. */
export class Notifier {
  private readonly url = notifyUrl();
  /** By environment, the status that was last dealt with. Reading every failure again would tell nothing new. */
  private readonly seen = new Map<string, string>();
  private readonly retryAt = new Map<string, number>();
  private readonly alarm: Alarm;

  constructor(
    private readonly context: Context,
    private readonly signal: AbortSignal,
  ) {
    this.alarm = new Alarm(context);
  }

  /** Call it after each reconcile. One that cannot be delivered is tried again at a later call. */
  async check(env: string): Promise<void> {
    const { store, log } = this.context;
    const view = await viewEnvironment(store, env);
    if (view.kind === undefined) return void this.seen.delete(env);
    await this.tellOfRollout(view);
    const isWell = view.failed === 0 && view.environment.stale === undefined;
    const isUntold = !view.state.told_events && !view.state.told_webhook;
    // Any minion can make an on-demand environment, and a typo in its pillarenv should page nobody.
    if (view.kind !== "ahead" && isUntold && (isWell || !(await isSomeonesHome(this.context, view)))) return;
    const status = await statusOf(store, view);
    const state = JSON.stringify([status.publishedAt, status.failed, status.stale]);
    const isStarting = status.run === null && status.staleSeconds === null;
    if (isStarting || state === this.seen.get(env)) return;

    const reports = await readReports(store, { env });
    const problems = [...new Set([...reports.map(nameOf), ...(status.held ? ["held"] : [])])].sort();
    const facts = {
      actor: "pillarline",
      summary: summarise(status, reports),
      commits: status.commits,
    };
    const recorded = await takeTurn(store, env, "events", problems);
    if (recorded) {
      const event = await recordEvent(store, env, { ...facts, action: recorded.action });
      log[recorded.action === "broke" ? "warn" : "info"](event, `environment ${recorded.action}`);
    }

    if (performance.now() < (this.retryAt.get(env) ?? 0)) return;
    const turn = this.url && (await takeTurn(store, env, "webhook", problems));
    if (this.url && turn) {
      const event = makeEvent(env, { ...facts, action: turn.action });
      const causes = reports.slice(0, MOST_CAUSES).map(outline);
      if (!(await this.deliver(env, { ...event, failed: status.failed, causes }, turn.undo))) return;
    }
    this.seen.set(env, state);
  }

  /** Once for each stage, and once when it has reached everyone. An abort is an order, and breaks the environment. */
  private async tellOfRollout(view: EnvironmentView): Promise<void> {
    const { store } = this.context;
    const { env, rollout, routed } = view;
    if (rollout?.stage === 0) return;
    for (const audience of ["events", "webhook"] as const) {
      if (audience === "webhook" && (!this.url || performance.now() < (this.retryAt.get(env) ?? 0))) return;
      const turn = await takeRolloutTurn(store, view, audience);
      if (!turn) continue;
      const status = await rolloutStatusOf(store, view);
      const place = describeEnvironment(environmentNamed(env));
      const last = (await readHistory(store, env)).find(
        (run) => run.rollout === turn.run && run.outcome === "published",
      );
      const summary = status
        ? `run ${status.run} of ${place} has reached stage ${status.stage}: ${status.minions} of ${status.minions + status.waiting} minions`
        : `run ${turn.run} of ${place} ${last?.cause === "promote" ? "has reached every minion" : "has been taken back"}`;
      const commits = status?.commits ?? commitsOf(routed?.snapshot ?? {});
      const facts = { action: "rollout" as const, actor: "pillarline", summary, commits };
      if (audience === "events") await recordEvent(store, env, facts);
      else await this.deliver(env, { ...makeEvent(env, facts), rollout: status }, turn.undo);
    }
  }

  /** Returns whether it was taken. If not, `undo` has a later call try again. */
  private async deliver(
    env: string,
    event: Event & Record<string, unknown>,
    undo: () => Promise<unknown>,
  ): Promise<boolean> {
    const failure = await this.post(this.url as URL, { ...event, text: escapeForChat(event.summary) });
    if (failure !== undefined) {
      this.retryAt.set(env, performance.now() + RETRY_MS);
      await undo();
    }
    await this.alarm.set(failure && `the outgoing webhook failed: ${failure}`);
    return failure === undefined;
  }

  /** Gives the reason if it fails. */
  private async post(url: URL, body: object): Promise<string | undefined> {
    const seconds = this.context.config.settings.notify_timeout_seconds;
    const timeout = AbortSignal.timeout(Math.ceil(seconds * 1000));
    try {
      const response = await fetch(url, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(body),
        redirect: "manual",
        signal: AbortSignal.any([this.signal, timeout]),
      });
      await response.body?.cancel();
      return response.ok ? undefined : `the answer was ${response.status}`;
    } catch (error) {
      if (timeout.aborted) return `no answer in ${seconds} s`;
      return (error as { cause?: { code?: string } }).cause?.code ?? (error as Error).name;
    }
  }
}

/** A fault that moves to another line is the same problem. */
function nameOf({ error, held }: Report): string {
  return digest(JSON.stringify([error.code, error.file, held]), 8);
}

/** No message and no excerpt: the receiver is outside the service. */
function outline({ error: { code, file, line }, count, held, since: { commit } }: Report) {
  return { code, file, line, count, held, commit: commit?.id ?? null, author: commit?.author ?? null };
}

function summarise(status: EnvironmentStatus, reports: readonly Report[]): string {
  const { compiled, failed, stale } = status;
  const faults = [
    ...(failed > 0 ? [`fails ${failed} of ${compiled + failed} minions`] : []),
    ...(reports.some(({ error, held }) => error.code === "invalid-check" && !held)
      ? ["has a check that cannot be read"]
      : []),
    ...(stale === null ? [] : [`is stale: ${stale}`]),
  ];
  return `${describeEnvironment(status)} ${faults.join(" and ") || "has recovered"}`;
}

/** Chat services read these three as the start of a link or a mention. */
function escapeForChat(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
