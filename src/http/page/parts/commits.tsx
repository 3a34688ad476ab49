import type { Commit } from "../answers.js";
import { short } from "../words.js";
import { Ago } from "./time.js";

export function Sha({ id }: { readonly id: string }) {
  return (
    <code class="sha" title={id}>
      {short(id)}
    </code>
  );
}

export function CommitLine({ id, subject, author, email, date }: Commit) {
  return (
    <div>
      <Sha id={id} /> {subject}{" "}
      <span class="muted">
        · <span title={email}>{author}</span>, <Ago time={date} />
      </span>
    </div>
  );
}

export function Commits({
  commits,
  commitDetails = [],
}: {
  readonly commits: readonly string[];
  readonly commitDetails?: readonly Commit[];
}) {
  if (commits.length === 0) return <span class="muted">No commit</span>;
  return (
    <>
      {commits.map((id) => {
        const commit = commitDetails.find((details) => details.id === id);
        return commit ? (
          <CommitLine key={id} {...commit} />
        ) : (
          <div key={id}>
            <Sha id={id} />
          </div>
        );
      })}
    </>
  );
}
