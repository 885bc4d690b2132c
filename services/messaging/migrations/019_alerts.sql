-- +goose Up

-- The server's VAPID key, sealed. The first that opens is the one in use, so there is a second only after the secret key was lost.
CREATE TABLE push_keys (
    id     text COLLATE "C" PRIMARY KEY,
    sealed bytea NOT NULL
);

-- Where deliveries go: a browser's push subscription, a person's webhook, or an agent's.
CREATE TABLE destinations (
    id             text COLLATE "C" PRIMARY KEY,
    account_id     text NOT NULL REFERENCES accounts,
    -- push, or a webhook's format.
    format         text NOT NULL,
    name           text NOT NULL,
    host           text NOT NULL,
    level          text NOT NULL,
    include_text   boolean NOT NULL,
    -- Its URL and its keys or secrets.
    sealed         bytea NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    client_id      text,
    rotation_id    text NOT NULL DEFAULT '',
    -- '' while it sends. Otherwise paused, by its owner, or failed.
    paused         text NOT NULL DEFAULT '',
    last_sent      timestamptz,
    -- The attempts that have failed in a row, the first of them, and the time that a Retry-After named.
    failures       integer NOT NULL DEFAULT 0,
    failing_since  timestamptz,
    retry_after    timestamptz,

    -- A subscription lasts as long as this sign-in, which is identity's.
    browser_id     text UNIQUE,
    grant_id       text,
    endpoint_hash  bytea UNIQUE,

    -- An agent's webhook has one job at a time. Messages that come meanwhile make one more notice due.
    participant_id text CONSTRAINT destinations_agent UNIQUE REFERENCES participants,
    notice_due     boolean NOT NULL DEFAULT false,
    notice_job     bigint
);
CREATE INDEX destinations_of_people ON destinations (account_id, id) WHERE participant_id IS NULL;
CREATE UNIQUE INDEX destinations_client_id ON destinations (account_id, client_id) WHERE client_id IS NOT NULL;
CREATE INDEX destinations_due ON destinations (id) WHERE notice_due OR notice_job IS NOT NULL;

CREATE TABLE delivery_attempts (
    destination_id text COLLATE "C" NOT NULL REFERENCES destinations ON DELETE CASCADE,
    at             timestamptz NOT NULL,
    delivery       text NOT NULL,
    type           text NOT NULL,
    number         integer NOT NULL,
    outcome        text NOT NULL,
    status         integer NOT NULL,
    retry_at       timestamptz
);
CREATE INDEX delivery_attempts_in_order ON delivery_attempts (destination_id, at);

-- When each person may be alerted.
CREATE TABLE alert_schedules (
    account_id       text PRIMARY KEY REFERENCES accounts,
    quiet            boolean NOT NULL DEFAULT false,
    -- Minutes after midnight.
    quiet_from       integer NOT NULL DEFAULT 1320,
    quiet_until      integer NOT NULL DEFAULT 420,
    zone             text NOT NULL DEFAULT 'UTC',
    allow_urgent     boolean NOT NULL DEFAULT false,
    looking_until    timestamptz NOT NULL DEFAULT 'epoch',
    looking_grant    text NOT NULL DEFAULT '',
    -- The earliest time for the next alert of each sort, and when the strangers' budget is whole again.
    next_urgent      timestamptz NOT NULL DEFAULT 'epoch',
    next_ordinary    timestamptz NOT NULL DEFAULT 'epoch',
    next_stranger    timestamptz NOT NULL DEFAULT 'epoch',
    stranger_refill  timestamptz NOT NULL DEFAULT 'epoch'
) WITH (fillfactor = 70);

-- The inbox items that wait for their alert, and when to look at each again.
CREATE TABLE pending_alerts (
    account_id text NOT NULL,
    item_id    text COLLATE "C" NOT NULL,
    due_at     timestamptz NOT NULL,
    PRIMARY KEY (account_id, item_id)
);
CREATE INDEX pending_alerts_due ON pending_alerts (due_at);

-- +goose StatementBegin

-- River creates its tables after ours, so only PL/pgSQL can name them here.
CREATE FUNCTION has_unfinished_job(d destinations) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM messaging.river_job WHERE id = d.notice_job AND finalized_at IS NULL AND args ->> 'destination' = d.id);
END $$;

-- The agents' webhooks that are to be given a job now. That includes one whose job a restore has left behind.
CREATE VIEW due_notices AS
    SELECT id FROM (SELECT * FROM destinations WHERE notice_due OR notice_job IS NOT NULL OFFSET 0) due
    WHERE NOT has_unfinished_job(due);

CREATE FUNCTION announce_destination() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    PERFORM notify_account(coalesce(NEW.account_id, OLD.account_id), 'alerts', coalesce(NEW.id, OLD.id));
    RETURN NULL;
END $$;

CREATE FUNCTION announce_notice() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM common.announce('inbox-alerts', 'due', '');
    RETURN NULL;
END $$;

-- New messages leave their queue in batches, after their sends have answered. Each that wakes an agent makes its notice due.
CREATE FUNCTION notice_new_messages() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM destinations WHERE participant_id IS NOT NULL) THEN
        RETURN NULL;
    END IF;
    UPDATE destinations SET notice_due = true WHERE id = ANY (ARRAY(
        SELECT d.id
        FROM (SELECT channel_id, min(seq) AS first_seq FROM taken WHERE is_new GROUP BY 1) batch
        CROSS JOIN LATERAL (SELECT * FROM members WHERE channel_id = batch.channel_id OFFSET 0) m
        CROSS JOIN LATERAL (
            SELECT id FROM destinations WHERE participant_id = m.participant_id AND paused = '' AND NOT notice_due OFFSET 0
        ) d
        WHERE m.taken_over_until IS NULL AND EXISTS (
            SELECT FROM participants me, channels c,
                wake_reasons(me, false, c.id, c.kind = 'direct', c.creator_id, greatest(m.acked_seq, batch.first_seq - 1))
            WHERE me.id = m.participant_id AND NOT me.stopped AND c.id = m.channel_id AND reason <> '' OFFSET 0)));
    RETURN NULL;
END $$;

-- A deleted agent's webhook goes with it, and one that is started again is told what waits.
CREATE FUNCTION follow_agent() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    IF NEW.ended_at IS NOT NULL THEN
        DELETE FROM destinations WHERE participant_id = NEW.id;
    ELSE
        UPDATE destinations SET notice_due = true WHERE participant_id = NEW.id AND paused = '';
    END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION notice_hand_back() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    UPDATE destinations SET notice_due = true WHERE participant_id = NEW.participant_id AND paused = '' AND NEW.acked_seq < (
        SELECT last_seq FROM channels WHERE id = NEW.channel_id);
    RETURN NULL;
END $$;

-- As before, but an agent that keeps no queue is listening while its webhook is not paused.
CREATE OR REPLACE FUNCTION recipient_facts(p participant_facts, sender text, sender_account text, block_key text)
RETURNS TABLE (channel text, known boolean, on_team boolean, blocked boolean, listening boolean, taken_over text[]) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(conversation.id, ''),
        p.account = block_key
            OR EXISTS (SELECT FROM members WHERE channel_id = conversation.id AND participant_id = p.id AND wrote)
            OR EXISTS (SELECT FROM private_channel_contacts WHERE participant_id = p.id AND account_id = sender_account),
        p.team <> '' AND EXISTS (SELECT FROM readers WHERE channel_id = p.team AND account_id = sender_account AND until_seq IS NULL),
        p.account <> block_key AND EXISTS (SELECT FROM blocks WHERE account_id = p.account AND blocked_id = block_key),
        EXISTS (SELECT FROM waits WHERE participant_id = p.id)
            OR NOT p.queues AND EXISTS (SELECT FROM destinations WHERE participant_id = p.id AND paused = ''),
        ARRAY(
            SELECT participant_id FROM (SELECT participant_id, taken_over_until FROM members WHERE channel_id = conversation.id OFFSET 0) m
            WHERE taken_over_until IS NOT NULL)
    FROM (
        SELECT (
            SELECT id FROM channels WHERE lower(mark) = least(p.id COLLATE "C", sender) || ' ' || greatest(p.id COLLATE "C", sender)
        ) AS id OFFSET 0
    ) conversation;
END;

-- As before, but an agent whose webhook works is not unattended.
CREATE OR REPLACE FUNCTION with_presence(account text, presence text) RETURNS TABLE (id text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id FROM participants WHERE presence = 'stopped' AND account_id = account AND stopped AND ended_at IS NULL
    UNION ALL
    SELECT DISTINCT participant_id FROM waits
    WHERE presence = 'connected' AND account_id = account AND (SELECT NOT stopped FROM participants WHERE id = participant_id)
    UNION ALL
    SELECT id FROM participants
    WHERE presence = 'away' AND account_id = account AND NOT stopped AND ended_at IS NULL
        AND id NOT IN (SELECT participant_id FROM waits WHERE account_id = account)
    UNION ALL
    SELECT p.id
    FROM (SELECT DISTINCT participant_id FROM news WHERE presence = 'unattended' AND account_id = account) written_to
    CROSS JOIN LATERAL (SELECT * FROM participants WHERE id = written_to.participant_id OFFSET 0) p
    WHERE p.kind = 'standing' AND p.ended_at IS NULL AND NOT p.stopped AND coalesce(p.last_read < now() - interval '5 minutes', true)
        AND p.id NOT IN (SELECT participant_id FROM waits WHERE account_id = account)
        AND NOT EXISTS (SELECT FROM destinations WHERE participant_id = p.id AND paused = '' AND failures = 0 OFFSET 0)
        AND EXISTS (
            SELECT FROM news n WHERE n.account_id = account AND n.participant_id = p.id
                AND n.seq > (SELECT acked_seq FROM members WHERE channel_id = n.channel_id AND participant_id = n.participant_id)
            OFFSET 0);
END;

-- +goose StatementEnd

CREATE TRIGGER announced AFTER INSERT OR DELETE OR UPDATE OF name, format, level, include_text, sealed, paused, last_sent, failures
    ON destinations FOR EACH ROW EXECUTE FUNCTION announce_destination();
CREATE TRIGGER notice_announced AFTER INSERT OR UPDATE OF notice_due, notice_job ON destinations
    FOR EACH ROW WHEN (NEW.notice_due) EXECUTE FUNCTION announce_notice();
CREATE TRIGGER noticed AFTER DELETE ON unindexed_messages REFERENCING OLD TABLE AS taken
    FOR EACH STATEMENT EXECUTE FUNCTION notice_new_messages();
CREATE TRIGGER webhook_follows AFTER UPDATE OF stopped, ended_at ON participants
    FOR EACH ROW WHEN (NEW.kind = 'standing' AND (NEW.ended_at IS NOT NULL OR NOT NEW.stopped)) EXECUTE FUNCTION follow_agent();
CREATE TRIGGER webhook_follows AFTER UPDATE OF taken_over_until ON members
    FOR EACH ROW WHEN (OLD.taken_over_until IS NOT NULL AND NEW.taken_over_until IS NULL) EXECUTE FUNCTION notice_hand_back();
