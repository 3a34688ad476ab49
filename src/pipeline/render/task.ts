import type { ConfigSources } from "../../config/master-file.js";
import type { Asks } from "../../release/asks.js";
import type { StoredSnapshot } from "../../release/snapshot.js";
import type { StoredMinion } from "../../store/inventory.js";
import type { Run } from "../../store/runs.js";
import type { Answers, Question } from "../inspect/questions.js";
import type { Answered, Needs, RequestInputs } from "./asked.js";

/** How compiling a minion has ended the process before. It then fails without another try. */
export interface EarlierCrash {
  readonly how: string;
  readonly seconds: number;
}

/** The payload of a render job. It holds no grains, pillar or secret. */
export interface Batch {
  readonly run: Run;
  readonly name: string;
  readonly minions: readonly string[];
  /** They read the release that is being rolled out, whose snapshot `run` has in place of its own. */
  readonly isAhead?: boolean | undefined;
  /** Only their top files have changed, so one for which those select the same is passed over. */
  readonly mayPassOver?: boolean | undefined;
}

/** Compiles minions and stages them for a run. */
export interface BatchTask extends Batch {
  readonly kind: "batch";
  readonly crash?: EarlierCrash | undefined;
}

/** Compiles one minion and hands the result back. */
export interface SingleTask {
  readonly kind: "single";
  readonly env: string;
  readonly snapshot: StoredSnapshot;
  readonly isAhead: boolean;
  readonly minion: StoredMinion;
  /** The name that it asks under, which `asks` has too. */
  readonly name: string;
  readonly asks: Asks;
  readonly inputs: RequestInputs;
  readonly crash?: EarlierCrash | undefined;
}

/** Answers an operator. A `survey` is of many minions or runs, and so may take long. */
export interface QuestionTask {
  readonly kind: "question" | "survey";
  readonly question: Question;
}

export type Task = QuestionTask | BatchTask | SingleTask;

/** A batch gives how many minions it passed over, once all of it is staged. Undefined: its run has ended or must stop. */
export type TaskResult<T extends Task> = T extends SingleTask
  ? Answered | Needs
  : T extends BatchTask
    ? number | undefined
    : Answers[keyof Answers];

export interface Start {
  readonly configPath: string;
  /** As the parent read them. What is on disk now may be newer, or broken. */
  readonly configSources: ConfigSources;
  readonly configDigest: string;
  readonly redisUrl: string;
}
