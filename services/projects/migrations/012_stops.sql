-- +goose Up

-- What a person has stopped. This is apart from suspensions, which only a lead lifts.
CREATE TABLE stops (
    account_id text NOT NULL,
    -- A session's id in the messaging service, any other agent's id, or '' for all of the person's, later ones too.
    subject    text COLLATE "C" NOT NULL,
    -- False for one that was started by itself while a wider stop holds.
    stopped    boolean NOT NULL,
    reason     text NOT NULL,
    -- True for a stopped session with no plugin. It works here as the agent that its person's signed-in tools share, so it stops that.
    signed_in  boolean NOT NULL DEFAULT false,
    PRIMARY KEY (account_id, subject)
);

-- +goose StatementBegin
-- Whether an agent is stopped: as its own row says, or else as any does that covers it. It always has one row.
CREATE FUNCTION stop_of(account text, agent uuid, session text, platform text)
RETURNS TABLE (stopped boolean, stop_reason text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(nearest.stopped, false), coalesce(nearest.reason, '')
    FROM (SELECT) one LEFT JOIN LATERAL (
        SELECT s.stopped, s.reason FROM stops s
        WHERE s.account_id = account AND (s.subject IN ('', coalesce(nullif(session, ''), agent::text)) OR s.signed_in AND platform = 'oauth')
        ORDER BY s.subject = coalesce(nullif(session, ''), agent::text) DESC, s.subject DESC LIMIT 1
    ) nearest ON true;
END;
-- +goose StatementEnd
