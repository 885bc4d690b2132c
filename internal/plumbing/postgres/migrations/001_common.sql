-- +goose Up

-- Tells every replica's subscribers to a topic of a change, once the transaction commits. No argument may be a user's text.
CREATE FUNCTION announce(topic text, kind text, id text) RETURNS void LANGUAGE sql VOLATILE
    RETURN pg_notify('meshdeck', topic || ' ' || kind || ' ' || id);

-- Whether folded text has all the words of some patterns, as fold.Patterns makes them. A bare LIKE would have the
-- planner expect no row to match, and so read and sort them all where it could walk an index and stop.
CREATE FUNCTION has_words(folded text, patterns text[]) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN cardinality(patterns) = 0 OR coalesce(folded LIKE ALL (patterns), false);

-- The service whose statement this is: the name of its pool's own schema, as text that an index can look up.
CREATE FUNCTION this_service() RETURNS text LANGUAGE sql STABLE
    RETURN current_schema()::text COLLATE "default";

-- Who did what in each service.
CREATE TABLE audit_log (
    service    text NOT NULL,
    account_id text NOT NULL,
    id         text COLLATE "C" NOT NULL,
    at         timestamptz NOT NULL DEFAULT now(),
    who        text NOT NULL,
    app        text NOT NULL,
    action     text NOT NULL,
    object     text NOT NULL,
    folded     text NOT NULL,
    PRIMARY KEY (service, account_id, id)
);

-- A log's total and its apps, at a cost that does not grow with the log.
CREATE TABLE audit_totals (
    service    text NOT NULL,
    account_id text NOT NULL,
    app        text NOT NULL,
    entries    bigint NOT NULL,
    PRIMARY KEY (service, account_id, app)
);
