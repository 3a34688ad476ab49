import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { jsonLines, runCli, startServe } from "../support/cli.js";
import { GitRepo } from "../support/git.js";
import { lacks } from "../support/programs.js";
import { startRedis } from "../support/redis.js";
import { waitFor } from "../support/wait.js";
import { Site } from "./site.js";

const moduleThat = (statement: string) => ({ "_modules/extf.py": `def f():\n    ${statement}\n` });

it.skipIf(lacks("python3", "git"))(
  "recompiles only the callers of a module that a push changes",
  async () => {
    const repo = new GitRepo(new Site({}).folder);
    const first = repo.commit({
      "top.sls": "base: {'*': [common], 'caller*': [calls]}",
      "common.sls": "name: {{ salt['grains.get']('id') }}",
      "calls.sls": "x: {{ salt['extf.f']() }}",
      ...moduleThat("return 1"),
    });
    const site = new Site(
      { "minions.json": JSON.stringify({ caller1: {}, caller2: {}, other1: {}, other2: {}, other3: {} }) },
      {
        pillar_roots: {},
        ext_pillar: [{ git: [`master ${repo.url}`] }],
        git_pillar_update_interval: 1,
        pillarline: { trusted_remotes: [repo.url] },
      },
    );
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const env = { REDIS_URL: redis.url, PILLARLINE_API_TOKEN: "a-token-for-this-test" };
    const inputs = ["--config", site.configPath, "--inventory", join(site.folder, "minions.json")];
    const serve = await startServe([...inputs, "--data-dir", join(site.folder, "data")], { env });
    onTestFinished(async () => {
      await serve.stop();
    });

    async function published(commit: string) {
      const headers = { authorization: `Bearer ${env.PILLARLINE_API_TOKEN}` };
      const status = await waitFor(`commit ${commit}`, async () => {
        const [environment] = (await (await fetch(`${serve.url}/api/v1/status`, { headers })).json())
          .environments;
        return environment.commits.includes(commit) && environment;
      });
      const [caller] = jsonLines((await runCli(["get", "caller1", "--format", "jsonl"], { env })).stdout);
      return { ...status, caller };
    }

    expect(await published(first)).toMatchObject({ recompiled: 5, failed: 0, caller: { pillar: { x: 1 } } });
    expect(await published(repo.commit(moduleThat("return 2")))).toMatchObject({
      recompiled: 2,
      failed: 0,
      caller: { pillar: { x: 2 } },
    });
    expect(await published(repo.commit(moduleThat("raise KeyError")))).toMatchObject({
      recompiled: 2,
      failed: 2,
      caller: { errors: [{ code: "python-failed", file: "_modules/extf.py", line: 2 }] },
    });
    expect(await published(repo.commit(moduleThat("return 3")))).toMatchObject({
      recompiled: 2,
      failed: 0,
      caller: { pillar: { x: 3 } },
    });
  },
);
