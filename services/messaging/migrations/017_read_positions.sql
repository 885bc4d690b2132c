-- +goose Up

-- How far each person has read. It is no part of readers, which every direct message updates.
CREATE TABLE read_positions (
    account_id    text NOT NULL,
    channel_id    text NOT NULL,
    direct        boolean NOT NULL,
    read_seq      bigint NOT NULL,
    marked_unread boolean NOT NULL DEFAULT false,
    muted         boolean NOT NULL DEFAULT false,
    -- Its rows in addressed_messages, and how many of those are questions.
    for_you       integer NOT NULL DEFAULT 0,
    questions     integer NOT NULL DEFAULT 0,
    -- Whether the summary counts it. What agents say among themselves is unread, and counts for nothing.
    counted       boolean GENERATED ALWAYS AS (NOT muted AND (for_you > 0 OR marked_unread)) STORED,
    PRIMARY KEY (account_id, channel_id)
) WITH (fillfactor = 80);
CREATE INDEX read_positions_counted ON read_positions (account_id, direct) WHERE counted;

INSERT INTO read_positions (account_id, channel_id, direct, read_seq)
SELECT r.account_id, c.id, c.kind = 'direct', coalesce(r.until_seq, c.last_seq) FROM readers r JOIN channels c ON c.id = r.channel_id;

-- The unread messages that were written to a person, name them or reply to them. A channel that is not muted is in the
-- person's inbox while it has one here that is no question, since a question has an item of its own.
CREATE TABLE addressed_messages (
    account_id text NOT NULL,
    channel_id text NOT NULL,
    seq        bigint NOT NULL,
    sender_id  text NOT NULL,
    question   boolean NOT NULL,
    stranger   boolean NOT NULL,
    PRIMARY KEY (account_id, channel_id, seq)
);
CREATE INDEX addressed_messages_by_message ON addressed_messages (channel_id, seq);

-- False for a message that is queued only to be indexed again, which must reach nobody's inbox.
ALTER TABLE unindexed_messages ADD is_new boolean NOT NULL DEFAULT true;

-- +goose StatementBegin

-- A person's position in a channel of which they may read up to a number. It is all zeros where they have none.
CREATE FUNCTION read_position(account text, channel text, newest bigint)
RETURNS TABLE (read_to bigint, unread bigint, for_you integer, marked_unread boolean, muted boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(p.read_seq, 0), greatest(newest - p.read_seq, 0), coalesce(p.for_you, 0),
        coalesce(p.marked_unread, false), coalesce(p.muted, false)
    FROM (SELECT) always
    LEFT JOIN LATERAL (SELECT * FROM read_positions WHERE account_id = account AND channel_id = channel OFFSET 0) p ON true;
END;

CREATE FUNCTION item_kind(p read_positions) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN p.direct THEN 'message' ELSE 'mention' END;

-- Brings a channel's item in line with its messages, and alerts nobody.
CREATE FUNCTION review_item(p read_positions) RETURNS void LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    IF p.muted OR p.for_you = p.questions THEN
        DELETE FROM inbox_items WHERE kind = item_kind(p) AND subject = p.channel_id AND account_id = p.account_id;
        RETURN;
    END IF;
    INSERT INTO inbox_items AS item (account_id, kind, subject, scope, at, stranger, alert_due)
    SELECT p.account_id, item_kind(p), p.channel_id, p.channel_id,
        (SELECT at FROM messages WHERE channel_id = p.channel_id AND seq = unread.newest), unread.stranger, NULL
    FROM (
        SELECT max(seq) AS newest, bool_and(stranger) AS stranger FROM addressed_messages
        WHERE account_id = p.account_id AND channel_id = p.channel_id AND NOT question
    ) unread
    -- Setting the state tells open pages, whose count and text have changed.
    ON CONFLICT (kind, subject, account_id) DO UPDATE SET stranger = excluded.stranger, state = item.state;
END $$;

-- Its argument is 1 for rows that were added, and -1 for rows that were deleted.
CREATE FUNCTION count_addressed() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
DECLARE
    sign integer := TG_ARGV[0];
    change record;
    p read_positions;
BEGIN
    FOR change IN
        SELECT account_id, channel_id, count(*) AS total, count(*) FILTER (WHERE question) AS questions,
            bool_and(stranger) FILTER (WHERE NOT question) AS stranger
        FROM changed GROUP BY 1, 2 ORDER BY 1, 2
    LOOP
        UPDATE read_positions SET for_you = for_you + sign * change.total, questions = questions + sign * change.questions
        WHERE account_id = change.account_id AND channel_id = change.channel_id RETURNING * INTO p;
        CONTINUE WHEN p.muted OR change.total = change.questions;
        IF sign > 0 THEN
            PERFORM inbox_raise(p.account_id, item_kind(p), p.channel_id, p.channel_id, false, change.stranger);
        ELSE
            PERFORM review_item(p);
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

CREATE FUNCTION follow_position() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    PERFORM notify_account(NEW.account_id, 'read', '');
    IF OLD.counted <> NEW.counted THEN
        PERFORM notify_account(NEW.account_id, 'unread', '');
    END IF;
    IF OLD.muted <> NEW.muted THEN
        PERFORM review_item(NEW);
    END IF;
    IF NEW.read_seq > OLD.read_seq AND NEW.for_you > 0 THEN
        DELETE FROM addressed_messages WHERE account_id = NEW.account_id AND channel_id = NEW.channel_id AND seq <= NEW.read_seq;
    END IF;
    RETURN NULL;
END $$;

-- An account that joins a channel, leaves it or comes back has nothing unread there.
CREATE FUNCTION follow_reader() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    INSERT INTO read_positions (account_id, channel_id, direct, read_seq)
    SELECT NEW.account_id, id, kind = 'direct', coalesce(NEW.until_seq, last_seq) FROM channels WHERE id = NEW.channel_id
    ON CONFLICT (account_id, channel_id) DO UPDATE SET read_seq = excluded.read_seq, marked_unread = false;
    RETURN NULL;
END $$;

-- What was said in a conversation that is handed back is the agent's to answer again.
CREATE FUNCTION follow_hand_back() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    DELETE FROM addressed_messages WHERE account_id = NEW.account_id AND channel_id = NEW.channel_id;
    RETURN NULL;
END $$;

-- +goose StatementEnd

CREATE TRIGGER count_added AFTER INSERT ON addressed_messages REFERENCING NEW TABLE AS changed EXECUTE FUNCTION count_addressed('1');
CREATE TRIGGER count_deleted AFTER DELETE ON addressed_messages REFERENCING OLD TABLE AS changed EXECUTE FUNCTION count_addressed('-1');
CREATE TRIGGER changed AFTER UPDATE ON read_positions FOR EACH ROW WHEN (OLD.* IS DISTINCT FROM NEW.*) EXECUTE FUNCTION follow_position();
CREATE TRIGGER position_added AFTER INSERT ON readers FOR EACH ROW EXECUTE FUNCTION follow_reader();
CREATE TRIGGER position_reset AFTER UPDATE OF until_seq ON readers
    FOR EACH ROW WHEN (OLD.until_seq IS DISTINCT FROM NEW.until_seq) EXECUTE FUNCTION follow_reader();
CREATE TRIGGER handed_back AFTER UPDATE OF taken_over_until ON members
    FOR EACH ROW WHEN (OLD.taken_over_until IS NOT NULL AND NEW.taken_over_until IS NULL) EXECUTE FUNCTION follow_hand_back();
