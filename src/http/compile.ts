import { Busy, Refused, TooManyEnvironments, Unavailable } from "../pipeline/on-demand.js";
import type { Service } from "../pipeline/service.js";
import type { Router } from "./api/router.js";
import { HttpError, TooManyRequests } from "./http-error.js";

const RETRY_SECONDS = 1;
/** As nginx has it. Only the log sees it. */
const CALLER_GONE = 499;

export function addCompileRoute(router: Router, service: () => Service): void {
  const { auth } = router;
  router.add("compile", async (body, request, signal) => {
    const { minion: id, grains, extra, pillarenv, saltenv, learn, pillar, answers, resume } = body;
    auth.checkMinion(request, id);
    // An invented answer could steer a template to another minion's secrets.
    if (auth.roleOf(request) === "minion" && (answers ?? resume))
      throw new HttpError(
        403,
        "a minion's token cannot send answers, so its adapter can have no allow_functions",
      );
    try {
      return await service().onDemand.compile(
        {
          minion: { id, grains, extra },
          pillarenv,
          saltenv,
          learn,
          master: auth.roleOf(request) === "minion" ? undefined : (body.master ?? undefined),
          inputs: {
            pillar,
            override: body.override,
            saltVersion: body.salt_version ?? undefined,
            answers,
            resume,
          },
        },
        signal,
      );
    } catch (error) {
      if (signal.aborted && error === signal.reason)
        throw new HttpError(CALLER_GONE, "the caller left before its turn");
      if (error instanceof Busy) throw new TooManyRequests(RETRY_SECONDS, error.message);
      if (error instanceof TooManyEnvironments) throw new HttpError(429, error.message);
      if (error instanceof Unavailable) throw new HttpError(503, error.message);
      if (error instanceof Refused) throw new HttpError(409, error.message);
      throw error;
    }
  });
}
