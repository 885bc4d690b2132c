-- +goose Up

-- Permission prompts that can be answered from the inbox. The table is unlogged, which keeps commands out of the write-ahead log
-- and of backups. A machine asks again for one that a crash has lost.
CREATE UNLOGGED TABLE approvals (
    id         text COLLATE "C" PRIMARY KEY,
    account_id text NOT NULL,
    session_id text NOT NULL,
    -- The sign-in that asked, which alone learns the answer.
    grant_id   text NOT NULL,
    client_id  text NOT NULL,
    tool       text NOT NULL,
    text       text,
    folder     text,
    -- Tells a repeat of the request from another call, once an answer has removed the words.
    call_hash  bytea,
    -- allow or deny.
    decision   text,
    reason     text NOT NULL DEFAULT '',
    -- Whether its machine still wants the answer, which it says by renewing the lease.
    open       boolean NOT NULL DEFAULT true,
    expires_at timestamptz NOT NULL,
    pending    boolean GENERATED ALWAYS AS (open AND decision IS NULL) STORED,
    UNIQUE (session_id, grant_id, client_id),
    CONSTRAINT words_only_while_pending CHECK (open AND decision IS NULL OR text IS NULL AND folder IS NULL)
);
CREATE INDEX approvals_open ON approvals (session_id) WHERE open;
CREATE INDEX approvals_ended ON approvals (expires_at) WHERE NOT open;

-- +goose StatementBegin

-- A session's reports, sockets and approvals change in different transactions. Each takes this lock before it looks at the others.
CREATE FUNCTION lock_prompts(session text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM messaging.reported_sessions WHERE participant_id = session FOR NO KEY UPDATE;
    RETURN FOUND;
END $$;

CREATE FUNCTION end_approvals(ids text[]) RETURNS bigint LANGUAGE sql VOLATILE
BEGIN ATOMIC
    WITH ended AS (
        UPDATE approvals SET open = false, text = NULL, folder = NULL, call_hash = NULL, reason = ''
        WHERE id = ANY (ids) AND open RETURNING id
    )
    SELECT count(*) FROM ended;
END;

-- A session has a waiting item while it is at a prompt and has no open approval. One that was answered stays open until its
-- machine has reported the session at work again. Most prompts are answered at the terminal in seconds, so the alert waits.
CREATE FUNCTION update_waiting_item(session text) RETURNS void LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    IF (SELECT state FROM session_status(session)) = 'waiting' AND NOT EXISTS (SELECT FROM approvals WHERE session_id = session AND open)
    THEN
        INSERT INTO inbox_items (account_id, kind, subject, scope, urgent, alert_due)
        SELECT account_id, 'waiting', session, session, true, now() + interval '30 seconds'
        FROM reported_sessions WHERE participant_id = session
        ON CONFLICT DO NOTHING;
    ELSE
        PERFORM inbox_settle('waiting', session);
    END IF;
END $$;

CREATE FUNCTION follow_report() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM messaging.update_waiting_item(NEW.participant_id);
    RETURN NULL;
END $$;

-- A session that ends or goes offline has no prompt that could be answered.
CREATE FUNCTION follow_connection() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    session text;
BEGIN
    IF TG_TABLE_NAME = 'participants' THEN
        session := NEW.id;
    ELSE
        session := coalesce(NEW.participant_id, OLD.participant_id);
    END IF;
    IF messaging.lock_prompts(session) THEN
        IF (SELECT state FROM messaging.session_status(session)) IN ('offline', 'ended') THEN
            PERFORM messaging.end_approvals(ARRAY(SELECT id FROM messaging.approvals WHERE session_id = session AND open));
        END IF;
        PERFORM messaging.update_waiting_item(session);
    END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION follow_approval() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    PERFORM lock_prompts(NEW.session_id);
    IF NEW.pending THEN
        INSERT INTO inbox_items (account_id, kind, subject, scope, urgent, alert_due)
        VALUES (NEW.account_id, 'approval', NEW.id, NEW.session_id, true, now() + interval '20 seconds');
    ELSE
        PERFORM inbox_settle('approval', NEW.id), announce('approval:' || NEW.id, 'approval', '');
    END IF;
    PERFORM update_waiting_item(NEW.session_id), notify_account(NEW.account_id, 'activity', NEW.session_id);
    RETURN NULL;
END $$;

-- +goose StatementEnd

CREATE TRIGGER inbox_state_changed AFTER UPDATE OF state ON reported_sessions
    FOR EACH ROW WHEN ((OLD.state = 'waiting') <> (NEW.state = 'waiting')) EXECUTE FUNCTION follow_report();

CREATE TRIGGER inbox_connected AFTER INSERT ON waits FOR EACH ROW WHEN (NEW.listening) EXECUTE FUNCTION follow_connection();
CREATE TRIGGER inbox_disconnected AFTER DELETE ON waits FOR EACH ROW WHEN (OLD.listening) EXECUTE FUNCTION follow_connection();
CREATE TRIGGER inbox_session_ended AFTER UPDATE OF ended_at ON participants
    FOR EACH ROW WHEN (NEW.kind = 'session' AND OLD.ended_at IS NULL AND NEW.ended_at IS NOT NULL) EXECUTE FUNCTION follow_connection();

CREATE TRIGGER inbox_added AFTER INSERT ON approvals FOR EACH ROW EXECUTE FUNCTION follow_approval();
CREATE TRIGGER inbox_changed AFTER UPDATE OF decision, open ON approvals
    FOR EACH ROW WHEN (OLD.open AND NOT NEW.pending) EXECUTE FUNCTION follow_approval();

INSERT INTO inbox_items (account_id, kind, subject, scope, urgent, at, alert_due)
SELECT r.account_id, 'waiting', r.participant_id, r.participant_id, true, r.state_since, NULL
FROM reported_sessions r, session_status(r.participant_id) status WHERE r.state = 'waiting' AND status.state = 'waiting';
