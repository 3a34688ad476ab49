// The demo repository's post-receive hook: it sends the push event that GitHub would.
import { createHmac } from "node:crypto";
import { text } from "node:stream/consumers";

const [webhookUrl = "", repositoryUrl] = process.argv.slice(2);

for (const update of (await text(process.stdin)).trim().split("\n")) {
  const [before, after, ref] = update.split(" ");
  const body = JSON.stringify({ ref, before, after, repository: { clone_url: repositoryUrl } });
  const signature = createHmac("sha256", process.env.PILLARLINE_WEBHOOK_SECRET ?? "")
    .update(body)
    .digest("hex");
  const headers = {
    "content-type": "application/json",
    "x-github-event": "push",
    "x-hub-signature-256": `sha256=${signature}`,
  };
  const outcome = await fetch(webhookUrl, {
    method: "POST",
    headers,
    body,
    signal: AbortSignal.timeout(30_000),
  }).then(
    ({ ok, status }) => (ok ? `pillarline is compiling ${ref}` : `pillarline answered ${status}`),
    () => "pillarline is not running; it will see this push when it starts",
  );
  console.log(outcome);
}
