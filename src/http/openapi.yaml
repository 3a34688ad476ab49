openapi: 3.1.0
info:
  title: pillarline
  version: "1"
  description: >-
    An environment is a pillarenv and a saltenv. Leave both out for the default one, or in an order for every
    environment that the push reached. An admin token opens every route.
    Values, and the literals in excerpts, are masked unless an admin sends reveal=true, which is logged and recorded.
security: [{bearer: []}]

paths:
  /healthz:
    get:
      summary: Whether Redis can be reached and this server's config is in force
      security: []
      responses:
        "200": {description: Healthy, content: {application/json: {schema: {type: object, required: [ok], properties: {ok: {type: boolean}}}}}}
        default: &problem {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      summary: Prometheus metrics
      security: []
      responses:
        "200": {description: The metrics, content: {text/plain: {schema: {type: string}}}}
  /webhook:
    post:
      summary: A signed hint from a git host to fetch every source
      security: []
      responses:
        "202": {description: Accepted}
        default: *problem
  /api/v1/openapi.json:
    get:
      summary: This file
      security: []
      responses:
        "200": {description: This file, content: {application/json: {schema: {type: object}}}}
  /api/v1/whoami:
    get:
      summary: The token's role (viewer, adapter)
      responses:
        "200": {description: The caller, content: {application/json: {schema: {$ref: "#/components/schemas/Caller"}}}}
        default: *problem
  /api/v1/status:
    get:
      summary: Each environment, the default one first (viewer, adapter). Cheap enough to poll for a run's progress
      responses:
        "200": {description: The status, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: *problem
  /api/v1/failures:
    get:
      summary: Failures by cause, in every environment unless one is named (viewer)
      parameters:
        - &pillarenv {name: pillarenv, in: query, schema: {type: string}}
        - &saltenv {name: saltenv, in: query, schema: {type: string}}
        - {name: minion, in: query, schema: {type: string}}
        - {name: warnings, in: query, description: List warnings too, schema: {type: boolean}}
        - {name: history, in: query, description: "List the causes that each run in the history brought in, newest first. They stay masked", schema: {type: boolean}}
        - &reveal {name: reveal, in: query, description: Admin only, schema: {type: boolean}}
      responses:
        "200": {description: The causes, content: {application/json: {schema: {$ref: "#/components/schemas/Failures"}}}}
        default: *problem
  /api/v1/runs:
    get:
      summary: An environment's runs, newest first (viewer)
      parameters: [*pillarenv, *saltenv]
      responses:
        "200": {description: The runs, content: {application/json: {schema: {$ref: "#/components/schemas/Runs"}}}}
        default: *problem
  /api/v1/runs/{run}/diff:
    get:
      summary: What a run's files changed, or a held run's would (viewer). It is compiled on request, with today's grains
      parameters:
        - {name: run, in: path, required: true, schema: {type: integer}}
        - *pillarenv
        - *saltenv
        - &most {name: limit, in: query, description: The most minions to compare, schema: {type: integer, default: 500}}
        - *reveal
      responses: &diff
        "200": {description: The diff, content: {application/json: {schema: {$ref: "#/components/schemas/Diff"}}}}
        default: *problem
  /api/v1/diff:
    get:
      summary: What a revision would change (viewer). It runs no changed code, and decrypts nothing unless values are revealed
      parameters:
        - {name: from, in: query, description: "A branch, tag or commit. What is published, if absent", schema: {type: string}}
        - {name: to, in: query, required: true, schema: {type: string}}
        - *pillarenv
        - *saltenv
        - *most
        - *reveal
      responses: *diff
  /api/v1/minions:
    get:
      summary: Search an environment's minions, sorted by id (viewer)
      parameters:
        - *pillarenv
        - *saltenv
        - {name: search, in: query, description: "Part of an id in any case, or a glob if it holds * ? or [", schema: {type: string}}
        - {name: status, in: query, schema: {enum: [ok, failed, pending]}}
        - {name: offset, in: query, schema: {type: integer, default: 0}}
        - {name: limit, in: query, schema: {type: integer, default: 100, maximum: 1000}}
      responses:
        "200": {description: A page of minions, content: {application/json: {schema: {$ref: "#/components/schemas/Minions"}}}}
        default: *problem
  /api/v1/pillar:
    get:
      summary: A minion's published pillar, or its errors (viewer)
      parameters:
        - &minion {name: minion, in: query, required: true, schema: {type: string}}
        - *pillarenv
        - *saltenv
        - *reveal
      responses:
        "200": {description: The pillar, content: {application/json: {schema: {$ref: "#/components/schemas/Pillar"}}}}
        default: *problem
  /api/v1/explain:
    get:
      summary: Each source that set a key of a minion's published pillar (viewer)
      parameters:
        - *minion
        - {name: key, in: query, required: true, description: "Such as db:replicas:0", schema: {type: string}}
        - *pillarenv
        - *saltenv
        - *reveal
      responses:
        "200": {description: The sources, content: {application/json: {schema: {$ref: "#/components/schemas/Explanation"}}}}
        default: *problem
  /api/v1/readers:
    get:
      summary: The minions whose published result read a file (viewer)
      parameters:
        - {name: file, in: query, required: true, description: Relative to its tree, schema: {type: string}}
        - *pillarenv
        - *saltenv
      responses:
        "200": {description: The readers, content: {application/json: {schema: {$ref: "#/components/schemas/Readers"}}}}
        default: *problem
  /api/v1/events:
    get:
      summary: Who did what and when, and when environments broke and recovered, newest first (viewer)
      parameters: [*pillarenv, *saltenv]
      responses:
        "200": {description: The events, content: {application/json: {schema: {$ref: "#/components/schemas/Events"}}}}
        default: *problem
  /api/v1/rollback:
    post:
      summary: Pin an environment to the files that it had before, or at `run` (admin)
      description: >-
        With no `run` or `revision`, a held push pins what is published. The answer is then 409 if the config, a refresh or
        the inventory is held, or if the config was the last thing to change pillars.
      requestBody: &order {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
      responses: &ordered
        "202": {description: Recorded. The status shows when it is published, content: {application/json: {schema: {$ref: "#/components/schemas/Event"}}}}
        default: *problem
  /api/v1/pin:
    post:
      summary: Pin an environment to what it has now, to `run` or to `revision` (admin)
      requestBody: *order
      responses: *ordered
  /api/v1/unpin:
    post:
      summary: Have an environment follow its sources again (admin)
      requestBody: *order
      responses: *ordered
  /api/v1/release:
    post:
      summary: Publish the run that the brake holds (admin). With `run`, only if that is still the held run
      description: The answer is 409 for a run that is held for its secrets, which only a store key or `none` lets out.
      requestBody: *order
      responses: *ordered
  /api/v1/compile:
    post:
      summary: Compile one minion now (adapter, or that minion). docs/record-format.md has the details
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [minion, grains]
              properties:
                minion: &text {type: string}
                grains: *text
                extra: &textOrNull {type: [string, "null"]}
                pillarenv: *textOrNull
                saltenv: *textOrNull
                learn: &flag {type: boolean}
                master: *textOrNull
                pillar: *text
                override: *flag
                salt_version: {enum: [3007, 3008, null]}
                answers:
                  type: array
                  description: Not with a minion's token
                  items: {type: object, required: [call, result], properties: {call: *text, result: *textOrNull}}
                resume: {type: object}
      responses:
        "200":
          description: >-
            The record and the environment of the published release, with the fields of record format 2. The record is not
            encrypted. Or else the call that the master must answer first
          content:
            application/json:
              schema:
                oneOf:
                  - type: object
                    required: [record, environment, now]
                    properties:
                      record: &hash {type: object, additionalProperties: *text}
                      environment: *hash
                      now: &count {type: integer}
                  - {type: object, required: [needs, resume], properties: {needs: *text, resume: {type: object}}}
        "503":
          description: >-
            Redis or a source cannot be reached, or this server's config is not in force. Or the environment has no release
            with this config: its first run, a config edit or an upgrade is held, lost or still under way after 25 s. Or the
            minion's templates call something outside, and its pillar would lose most keys, or would change while a refresh is held
          content: {application/json: {schema: &error {type: object, required: [error], properties: {error: *text}}}}
        default: *problem
  /api/v1/served:
    post:
      summary: Report requests that were answered from Redis (adapter, or that minion)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [requests]
              properties:
                master: *textOrNull
                requests:
                  type: array
                  items:
                    type: object
                    required: [minion]
                    properties: {minion: *text, pillarenv: *textOrNull, saltenv: *textOrNull, learn: *flag, inputs: *textOrNull}
      responses:
        "200":
          description: When to report the same again
          content: {application/json: {schema: {type: object, required: [again_seconds], properties: {again_seconds: {type: number}}}}}
        default: *problem
  /api/v1/master:
    post:
      summary: Report a master's keys, and the environments in its minions' configs (adapter)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [master, accepted]
              properties:
                master: *text
                accepted: &ids {type: array, items: *text}
                deleted: *ids
                homes: {type: array, items: {type: object, required: [minions], properties: {pillarenv: *textOrNull, saltenv: *textOrNull, minions: *ids}}}
      responses:
        "200":
          description: The minions that it had and did not mention, and when to report again
          content: {application/json: {schema: {type: object, required: [unlisted, again_seconds], properties: {unlisted: *ids, again_seconds: {type: number}}}}}
        default: *problem
  /api/v1/refresh:
    post:
      summary: Have the engines refresh the minions of a glob or a compound target (admin)
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [target], additionalProperties: false, properties: {target: *text, reason: {type: string, maxLength: 500}}}
      responses:
        "202":
          description: The event, the minions that were announced, and those left out since they are failing
          content:
            application/json:
              schema:
                allOf:
                  - {$ref: "#/components/schemas/Event"}
                  - {type: object, required: [minions, skipped], properties: {minions: {type: array, items: *text}, skipped: {type: array, items: *text}}}
        default: *problem
  /api/v1/inventory:
    get:
      summary: Each minion's grains by its id, as an inventory file (inventory)
      responses:
        "200": {description: The inventory, content: {application/json: {schema: {type: object, additionalProperties: {type: object}}}}}
        default: *problem

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  responses:
    Problem:
      description: >-
        400 a bad request, 401 an unknown token, 403 the wrong role, 404 no such thing, 409 not possible in this state,
        429 too busy, 503 Redis or a source cannot be reached
      content: {application/json: {schema: *error}}
  schemas:
    Caller:
      type: object
      required: [role, actor]
      properties:
        role: {enum: [admin, viewer, adapter]}
        actor: {type: string, description: How events name this token}
    Commit:
      type: object
      required: [id, author, email, date, subject]
      properties: {id: *text, author: *text, email: *text, date: &time {type: string, format: date-time}, subject: *text}
    Status:
      type: object
      required: [environments, problems]
      properties:
        environments: {type: array, items: {$ref: "#/components/schemas/Environment"}}
        problems:
          type: array
          description: What is wrong with a running process, such as a broken config or a version that is not in force
          items:
            type: object
            required: [host, pid, reason]
            properties:
              host: {type: string}
              pid: {type: integer}
              reason: {type: string}
    Environment:
      type: object
      required: [pillarenv, saltenv, names, commits, commitDetails, compiled, failed, excused, recompiled, pending, stale, staleSeconds, run, publishedAt, checkedAt, onDemand, pin, held, progress]
      properties:
        pillarenv: *textOrNull
        saltenv: *textOrNull
        names: {type: array, description: The other requests that it serves, items: {type: object, required: [pillarenv, saltenv], properties: {pillarenv: *textOrNull, saltenv: *textOrNull}}}
        commits: &texts {type: array, items: *text}
        commitDetails: &commits {type: array, items: {$ref: "#/components/schemas/Commit"}}
        compiled: *count
        failed: *count
        excused: {type: integer, description: "Minions that fail here, and ask only in other environments"}
        recompiled: *count
        pending: *count
        stale: {type: [string, "null"], description: Why newer data could not be published}
        staleSeconds: &countOrNull {type: [integer, "null"]}
        run: *countOrNull
        publishedAt: *textOrNull
        checkedAt: *textOrNull
        onDemand: *flag
        pin:
          type: [object, "null"]
          required: [action, actor, at, commits, reason]
          properties: {action: {enum: [pin, rollback]}, actor: *text, at: *time, commits: *texts, reason: *textOrNull}
        held:
          type: [object, "null"]
          description: The run that is held. If several are, a change of files or of the config comes first
          required: [run, commits, reason, released]
          properties: {run: *count, commits: *texts, reason: *text, released: *flag}
        progress:
          type: [object, "null"]
          description: The run under way, in minions
          required: [run, done, total, startedAt]
          properties: {run: *count, done: *count, total: *count, startedAt: *time}
    Place:
      type: object
      required: [file, line]
      properties: {file: *text, line: *count, column: *count, length: *count}
    Diagnostic:
      type: object
      required: [code, message, file, line]
      properties:
        code: {type: string, description: See docs/errors.md}
        message: *text
        file: *textOrNull
        line: *countOrNull
        column: {type: integer, description: "Where the caret starts, from 1"}
        length: *count
        source: {type: string, description: The excerpt}
        detail: *text
        didYouMean: *text
        includedFrom: &places {type: array, description: Nearest first, items: {$ref: "#/components/schemas/Place"}}
        commit: *text
        check:
          type: object
          description: The check that it breaks, and where that is written
          required: [name, file, line]
          properties: {name: *text, file: *text, line: *count}
    Failures:
      type: object
      required: [failures]
      properties:
        failures: {type: array, items: {$ref: "#/components/schemas/Failure"}}
    Failure:
      type: object
      required: [error, minions, count, severity, pillarenv, saltenv, since, held, reproduce]
      properties:
        error: {$ref: "#/components/schemas/Diagnostic"}
        minions: {type: array, items: *text, description: "None for fetch-failed, run-lost and bad-setup. In the history, the first 20"}
        count: {type: integer, description: How many minions it affects}
        severity: {enum: [error, warning]}
        pillarenv: *textOrNull
        saltenv: *textOrNull
        held: {type: boolean, description: "It is in a run that was held, so no minion has it"}
        since:
          type: object
          required: [run, at, commits, commit]
          properties:
            run: {type: integer, description: "For fetch-failed, run-lost and bad-setup, the run that is published, or 0"}
            at: {type: integer, description: Milliseconds since 1970}
            commits: *texts
            commit:
              description: The new commit of that run. Null if it had none, as when a grain or a folder changed
              anyOf: [{$ref: "#/components/schemas/Commit"}, {type: "null"}]
        otherMessages: *texts
        reproduce: {type: [string, "null"], description: A shell command}
    Runs:
      type: object
      required: [runs]
      properties:
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
    Run:
      type: object
      required: [run, startedAt, durationMs, commits, commitDetails, outcome]
      properties:
        run: *count
        parent: {type: [integer, "null"], description: "The run that was published when it began, or null. Absent from a run of version 0.1"}
        cause:
          enum: [first, push, order, config, upgrade, inventory, refresh, restore]
          description: A change to a folder counts as a push. Absent from a run of version 0.1
        startedAt: *time
        durationMs: *count
        commits: *texts
        commitDetails: *commits
        outcome: {enum: [published, held, lost]}
        reason: {type: string, description: Why it was held or lost}
        recompiled: *count
        rewritten: *count
        changed: {type: integer, description: Minions with a new pillar}
        failed: {type: integer, description: "Minions that fail after it, or would have"}
    Diff:
      type: object
      required: [from, to, files, coverage, counts, groups]
      properties:
        from: {type: array, items: *text, description: Commits}
        to: *texts
        files: {type: array, items: *text, description: "The paths that differ, up to 200"}
        coverage:
          type: object
          required: [minions, compared, complete, notes]
          properties:
            minions: *count
            compared: *count
            complete: {type: boolean, description: False if a minion that was left out may have changed}
            notes: {type: array, items: *text, description: "What the diff does not cover, in sentences"}
        counts: {type: object, description: Minions by status, additionalProperties: *count}
        groups:
          type: array
          description: Minions with the same change, new failures first
          items:
            type: object
            required: [status, minions, variants, changes]
            properties:
              status: {enum: [newly-failed, fails-differently, not-compared, changed, fixed]}
              minions: *texts
              variants: {type: integer, description: Over 1 if the masked values differ between the minions}
              changes:
                type: array
                items:
                  type: object
                  required: [kind, key, path]
                  properties:
                    kind: {enum: [added, removed, changed, reordered]}
                    key: *text
                    path: {type: array}
                    before: &value {description: "Any value. Masked, each scalar is its type, as in <str>"}
                    beforeType: *text
                    after: *value
                    afterType: *text
              errors: &diagnostics {type: array, items: {$ref: "#/components/schemas/Diagnostic"}}
              warnings: *diagnostics
    Minions:
      type: object
      required: [total, minions]
      properties:
        total: {type: integer, description: How many match}
        minions:
          type: array
          items: {type: object, required: [id, status], properties: {id: *text, status: {enum: [ok, failed, pending]}}}
    Pillar:
      type: object
      required: [minion, status, commits, stale, pending, outside, errors, warnings, keys]
      properties:
        minion: *text
        status: {enum: [ok, failed, last-good, pending]}
        commits: *texts
        stale: *textOrNull
        pending: {type: boolean, description: "The minion has new grains, which this result does not have yet, or waits for its master's answers"}
        outside:
          type: [object, "null"]
          description: Set if the pillar depends on outside calls or custom Python. The time is in milliseconds since 1970
          required: [confirmedAt]
          properties: {confirmedAt: *countOrNull}
        errors: *diagnostics
        warnings: *diagnostics
        keys:
          type: array
          description: Every key and list item, in order, each before its children. JSON objects would lose the order and the types
          items:
            type: object
            required: [key, name, depth, type]
            properties:
              key: {type: string, description: "The path, as explain takes it"}
              name: {type: string, description: Its last part}
              depth: {type: integer, description: 0 at the top}
              type: {type: string, description: "Python's name, such as dict, list or str"}
              size: {type: integer, description: The length of a dict or list}
              text: {type: string, description: "Any other value, as JSON. Masked, it is as in <str>"}
    Explanation:
      type: object
      required: [minion, key, found, sources]
      properties:
        minion: *text
        key: *text
        found: *flag
        type: *text
        value: *value
        didYouMean: *text
        errors: *diagnostics
        sources:
          type: array
          description: In merge order, the winner last
          items:
            type: object
            required: [file, line, kind, effect, value, includedFrom, grainsRead]
            properties:
              file: *textOrNull
              line: *countOrNull
              kind: *text
              effect: *text
              value: *value
              tree: *text
              commit: *text
              source: {type: string, description: The line}
              aliasOf: *text
              expandedAt: {$ref: "#/components/schemas/Place"}
              includedFrom: *places
              grainsRead: *texts
              target:
                type: object
                description: The top file entry that chose it, and the grains that it looked at
                required: [file, line, environment, target, matcher, grains]
                properties: {file: *text, line: *count, environment: *text, target: *text, matcher: *text, grains: {type: object}}
    Readers:
      type: object
      required: [file, minions]
      properties: {file: *text, minions: *texts}
    Order:
      type: object
      description: >-
        With no pillarenv or saltenv, it covers the default environment and every other that the same push reached. Otherwise it
        covers the one named, and those that only give it another name. The event lists them
      additionalProperties: false
      properties: {pillarenv: *textOrNull, saltenv: *textOrNull, run: *count, revision: *text, reason: {type: string, maxLength: 500}}
    Events:
      type: object
      required: [events]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
    Event:
      type: object
      required: [at, action, actor, pillarenv, saltenv, environments, summary, commits, reason]
      properties:
        at: *time
        action: {enum: [rollback, pin, unpin, release, refresh, reveal, broke, recovered]}
        actor: *text
        pillarenv: *textOrNull
        saltenv: *textOrNull
        environments:
          type: array
          description: Every environment that it covers, beginning with the one above
          items: {type: object, required: [pillarenv, saltenv], properties: {pillarenv: *textOrNull, saltenv: *textOrNull}}
        summary: {type: string, description: "What happened, in words"}
        commits: *texts
        reason: *textOrNull
