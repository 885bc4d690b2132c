-- +goose Up

-- +goose StatementBegin
-- Today in UTC, in days since 1970.
CREATE FUNCTION utc_day() RETURNS integer LANGUAGE sql STABLE
    RETURN (now() AT TIME ZONE 'UTC')::date - date '1970-01-01';
-- +goose StatementEnd

-- While all is stopped, each new agent or session begins stopped.
ALTER TABLE accounts ADD all_stopped boolean NOT NULL DEFAULT false, ADD stop_reason text NOT NULL DEFAULT '';

-- The day's counts are here because a send updates this row anyway. A budget of 0 is none.
ALTER TABLE participants
    ADD stop_reason    text NOT NULL DEFAULT '',
    ADD message_budget integer NOT NULL DEFAULT 0,
    ADD wake_budget    integer NOT NULL DEFAULT 0,
    ADD usage_day      integer NOT NULL DEFAULT 0,
    ADD day_messages   integer NOT NULL DEFAULT 0,
    ADD day_wakes      integer NOT NULL DEFAULT 0,
    -- Which budgets are spent on usage_day. The trigger keeps them.
    ADD messages_spent boolean NOT NULL DEFAULT false,
    ADD wakes_spent    boolean NOT NULL DEFAULT false,
    -- Its last wake, which covers every message that was sent before it.
    ADD woken_at       timestamptz NOT NULL DEFAULT 'epoch';
CREATE INDEX participants_spent ON participants (id) WHERE messages_spent OR wakes_spent;

-- The counts of the two weeks before a participant's usage_day.
CREATE TABLE daily_usage (
    participant_id text NOT NULL REFERENCES participants ON DELETE CASCADE,
    day            integer NOT NULL,
    messages       integer NOT NULL,
    wakes          integer NOT NULL,
    PRIMARY KEY (participant_id, day)
);

-- +goose StatementBegin

CREATE OR REPLACE VIEW account_details AS
    SELECT a.id, coalesce(a.handle, '') AS handle, a.unlisted, a.public,
        coalesce((SELECT handle FROM participants WHERE account_id = a.id AND answers), '') AS answered_by,
        a.all_stopped, a.stop_reason
    FROM accounts a;

CREATE OR REPLACE VIEW participant_facts AS
    SELECT id, account_id AS account, handle, path, kind, visibility, admits, one_way, capacity,
        coalesce(team_id, '') AS team, coalesce(queue, true) AS queues, answers, has_private_owner(p) AS private_owner,
        stopped, ended_at IS NOT NULL AS ended,
        stop_reason, messages_spent AND usage_day = utc_day() AS messages_spent
    FROM participants p;

-- As before, with the new facts.
DROP VIEW listener_facts;
CREATE VIEW listener_facts AS
    SELECT p.*, l.number, l.kind = 'session' AS ai_session, l.holder_id AS holder, l.grant_id, l.ended_at IS NOT NULL AS listener_ended,
        CASE WHEN l.ended_at > now() - interval '7 days' THEN l.farewell ELSE '' END AS farewell,
        coalesce(l.last_call > now() - interval '5 seconds', false) AS just_called
    FROM listeners l JOIN participant_facts p ON p.id = l.participant_id;

-- An account's stopped agents and sessions that one of its sign-ins serves, each with the listener through which it does.
CREATE FUNCTION stopped_under(account text, sign_in text) RETURNS TABLE (id text, handle text, stop_reason text, listener integer)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT p.id, p.handle, p.stop_reason, l.number
    FROM (SELECT id, handle, stop_reason FROM participants WHERE account_id = account AND stopped OFFSET 0) p
    CROSS JOIN LATERAL (SELECT number, kind, grant_id, ended_at FROM listeners WHERE participant_id = p.id OFFSET 0) l
    WHERE l.grant_id = sign_in AND l.kind = 'session' AND l.ended_at IS NULL;
END;

-- Counts a send, turns the day, and follows a budget that becomes spent or free. The row's lock makes the count exact.
-- Its names are qualified because setting search_path would cost every send.
CREATE FUNCTION keep_usage() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    sending boolean := TG_NARGS > 0;
BEGIN
    -- A send's time is never before its transaction's.
    IF NEW.kind NOT IN ('standing', 'session') OR sending AND (NEW.last_send >= now()) IS NOT TRUE THEN
        RETURN NEW;
    END IF;
    IF sending THEN
        NEW.usage_day := greatest(NEW.usage_day, messaging.utc_day());
    END IF;
    IF NEW.usage_day > OLD.usage_day THEN
        DELETE FROM messaging.daily_usage WHERE participant_id = NEW.id AND day <= NEW.usage_day - 14;
        INSERT INTO messaging.daily_usage SELECT OLD.id, OLD.usage_day, OLD.day_messages, OLD.day_wakes
        WHERE OLD.day_messages + OLD.day_wakes > 0 ON CONFLICT DO NOTHING;
        NEW.day_messages := 0;
        NEW.day_wakes := 0;
    END IF;
    NEW.day_messages := NEW.day_messages + sending::integer;
    IF NEW.message_budget = 0 AND NEW.wake_budget = 0 AND NOT OLD.messages_spent AND NOT OLD.wakes_spent THEN
        RETURN NEW;
    END IF;
    IF sending AND NEW.message_budget > 0 AND NEW.day_messages > NEW.message_budget THEN
        RAISE check_violation USING MESSAGE = 'a budget of messages is spent', CONSTRAINT = 'message_budget';
    END IF;

    NEW.messages_spent := NEW.message_budget > 0 AND NEW.day_messages >= NEW.message_budget AND NEW.ended_at IS NULL;
    NEW.wakes_spent := NEW.wake_budget > 0 AND NEW.day_wakes >= NEW.wake_budget AND NEW.ended_at IS NULL;
    IF (NEW.messages_spent, NEW.wakes_spent) = (OLD.messages_spent, OLD.wakes_spent) THEN
        RETURN NEW;
    END IF;
    PERFORM messaging.notify_account(NEW.account_id, 'participant', NEW.id);
    IF NEW.messages_spent > OLD.messages_spent OR NEW.wakes_spent > OLD.wakes_spent THEN
        PERFORM common.inbox_raise(NEW.account_id, 'budget', NEW.id, NEW.id, false, false);
    ELSIF NOT NEW.messages_spent AND NOT NEW.wakes_spent THEN
        PERFORM common.inbox_settle('budget', NEW.id);
    END IF;
    IF OLD.wakes_spent AND NOT NEW.wakes_spent THEN
        PERFORM messaging.notify_participant(NEW.id, 'message');
        UPDATE messaging.destinations SET notice_due = true WHERE participant_id = NEW.id AND paused = '';
    END IF;
    RETURN NEW;
END $$;

-- Counts a wake if the budget allows it. Last_wake is the one that the caller saw: if another has come since, this one is part of it.
CREATE FUNCTION take_wake(participant text, last_wake timestamptz) RETURNS boolean LANGUAGE plpgsql SET search_path = messaging, common AS $$
DECLARE
    account text;
BEGIN
    UPDATE participants SET usage_day = utc_day() WHERE id = participant AND usage_day < utc_day();
    UPDATE participants SET day_wakes = day_wakes + 1, woken_at = clock_timestamp()
    WHERE id = participant AND woken_at = last_wake AND NOT wakes_spent RETURNING account_id INTO account;
    IF NOT FOUND THEN
        RETURN (SELECT woken_at <> last_wake FROM participants WHERE id = participant);
    END IF;
    PERFORM notify_account(account, 'activity', participant);
    RETURN true;
END $$;

-- +goose StatementEnd

CREATE TRIGGER send_counted BEFORE UPDATE OF last_send ON participants FOR EACH ROW EXECUTE FUNCTION keep_usage('send');
CREATE TRIGGER usage_kept BEFORE UPDATE OF usage_day, day_wakes, message_budget, wake_budget, ended_at ON participants
    FOR EACH ROW EXECUTE FUNCTION keep_usage();
