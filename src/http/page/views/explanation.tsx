import type { Commit, Environment, Contributor } from "../answers.js";
import { CommitLine } from "../parts/commits.js";
import { Excerpt, IncludeChain } from "../parts/diagnostic.js";
import { Badge, Empty, Loaded } from "../parts/states.js";
import { Value } from "../parts/value.js";
import { amendRoute, linkTo } from "../route.js";
import { useAnswer, useSession } from "../session.js";
import { count, place } from "../words.js";

interface Props {
  readonly minion: string;
  readonly path: string;
  readonly environment: Environment;
}

export function KeyExplanation({ minion, path, environment }: Props) {
  const { reveal } = useSession();
  const explanation = useAnswer("explain", { minion, key: path, ...environment, reveal });
  const { sources = [], writtenIn = [] } = explanation.data ?? {};
  return (
    <>
      <div class="padded stack close">
        <div class="row">
          <h2 class="place">
            <code>{path}</code>
          </h2>
          <button type="button" class="quiet end" onClick={() => amendRoute({ key: null })}>
            Close
          </button>
        </div>
        <Loaded resource={explanation}>
          {({ found, errors, didYouMean, valueText = "", varies }) => {
            if (errors)
              return <Empty title="This minion fails">Its keys cannot be explained until it compiles.</Empty>;
            if (!found)
              return (
                <Empty title="The pillar has no such key">
                  {didYouMean && `Did you mean "${didYouMean}"?`}
                </Empty>
              );
            return (
              <>
                {varies && (
                  <p>
                    The minion has <Value text={valueText} />. Each compile gives another value.
                  </p>
                )}
                <p class="row wide">
                  <span class="muted">
                    {count(sources.length, "source")}
                    {sources.length > 1 && ", the last merged first"}
                  </span>
                  <a href={linkTo("history", { minion, key: path, ...environment })}>History</a>
                  <a href={linkTo("values", { key: path, ...environment })}>Across the fleet</a>
                </p>
              </>
            );
          }}
        </Loaded>
      </div>
      {sources
        .map((source, index) => (
          <ContributorEntry key={index} source={source} commit={writtenIn[index]} environment={environment} />
        ))
        .reverse()}
    </>
  );
}

function ContributorEntry({
  source,
  commit,
  environment,
}: {
  readonly source: Contributor;
  /** The one that wrote its line. */
  readonly commit: Commit | null | undefined;
  readonly environment: Environment;
}) {
  const { file, line, kind, effect, valueText, tree, treeId, aliasOf, expandedAt, target, grainsRead } =
    source;
  return (
    <article class="padded stack close">
      <div class="row">
        <h3>
          <code>{file === null ? kind : place({ file, line })}</code>
        </h3>
        <span class="end">
          <Badge tone={effect === "wins" ? "good" : "plain"}>{effect}</Badge>
        </span>
      </div>
      <Excerpt source={source.source} line={line} />
      <IncludeChain spans={source.includedFrom} />
      <dl class="facts">
        <dt>Value</dt>
        <dd>
          <Value text={valueText} />
        </dd>
        {tree && (
          <>
            <dt>In</dt>
            <dd>{tree}</dd>
          </>
        )}
        {commit && (
          <>
            <dt>Written in</dt>
            <dd>
              <CommitLine {...commit} />
            </dd>
          </>
        )}
        {aliasOf && (
          <>
            <dt>Alias of</dt>
            <dd>
              <code>{aliasOf}</code>
            </dd>
          </>
        )}
        {expandedAt && (
          <>
            <dt>Expanded at</dt>
            <dd>
              <code>{place(expandedAt)}</code>
            </dd>
          </>
        )}
        {target && (
          <>
            <dt>Target</dt>
            <dd>
              <code>{target.target}</code> <span class="muted">({target.matcher})</span>
              {target.grainsText !== "{}" && (
                <>
                  {" "}
                  with the grains <code>{target.grainsText}</code>
                </>
              )}
            </dd>
          </>
        )}
        {grainsRead.length > 0 && (
          <>
            <dt>Grains read</dt>
            <dd>
              <code>{grainsRead.join(", ")}</code>
            </dd>
          </>
        )}
      </dl>
      {file !== null && (
        <p>
          <a href={linkTo("readers", { file, tree: treeId, ...environment })}>Minions that read this file</a>
        </p>
      )}
    </article>
  );
}
