-- +goose Up

CREATE TABLE removals (
    id             text PRIMARY KEY,
    channel_id     text NOT NULL REFERENCES channels,
    account_id     text NOT NULL REFERENCES accounts,
    -- The participant through which the account was named.
    participant_id text NOT NULL REFERENCES participants,
    actor_id       text NOT NULL REFERENCES participants,
    reason         text NOT NULL,
    until          timestamptz,
    at             timestamptz NOT NULL DEFAULT now(),
    -- When it was lifted, or a later one took its place. One that only ran out has none.
    ended_at       timestamptz,
    lifted         boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX removals_latest ON removals (channel_id, account_id) WHERE ended_at IS NULL;
CREATE INDEX removals_by_account ON removals (account_id, channel_id);
CREATE INDEX removals_by_channel ON removals (channel_id, at, id);

-- One row for each act, however many cases it settles. It never holds a message's words.
CREATE TABLE decisions (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel_id text NOT NULL REFERENCES channels,
    account_id text NOT NULL REFERENCES accounts,
    -- The handle that was acted on, as it was then.
    subject    text NOT NULL,
    -- The case from which the moderator acted, if any.
    case_id    text,
    act        text NOT NULL,
    actor_id   text NOT NULL REFERENCES participants,
    reason     text NOT NULL,
    until      timestamptz,
    messages   integer NOT NULL,
    at         timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX decisions_by_channel ON decisions (channel_id, id);
CREATE INDEX decisions_on_removals ON decisions (channel_id, account_id, id) WHERE act IN ('removed_account', 'lifted_removal', 'granted_appeal');

-- A case is about a reported message, or is the appeal against a removal.
CREATE TABLE cases (
    id             text PRIMARY KEY,
    channel_id     text NOT NULL REFERENCES channels,
    message_id     text UNIQUE REFERENCES messages (id),
    removal_id     text UNIQUE REFERENCES removals,
    appeal         text NOT NULL DEFAULT '',
    sender_id      text NOT NULL REFERENCES participants,
    sender_account text NOT NULL REFERENCES accounts,
    -- Whether the sender's account may not see it: an appeal, or a message that anyone outside that account reported.
    hidden         boolean NOT NULL,
    state          text NOT NULL DEFAULT 'open',
    -- Decisions move it, and so does a report that reopens the case. Other reports, notes and taking do not.
    version        integer NOT NULL DEFAULT 1,
    report_count   integer NOT NULL DEFAULT 0,
    taken_by       text REFERENCES accounts,
    closed_by      bigint REFERENCES decisions,
    opened_at      timestamptz NOT NULL DEFAULT now(),
    -- When it was closed, and while it is open the same as opened_at.
    changed_at     timestamptz NOT NULL DEFAULT now(),
    CHECK ((message_id IS NULL) <> (removal_id IS NULL))
);
CREATE INDEX cases_by_age ON cases (channel_id, state, changed_at, id);
CREATE INDEX cases_by_reports ON cases (channel_id, state, (-report_count), changed_at, id);
CREATE INDEX cases_by_sender ON cases (channel_id, sender_account, state, changed_at, id);
CREATE INDEX cases_appeals ON cases (channel_id, state, changed_at, id) WHERE removal_id IS NOT NULL;

CREATE TABLE case_decisions (
    case_id     text NOT NULL REFERENCES cases,
    decision_id bigint NOT NULL REFERENCES decisions,
    PRIMARY KEY (case_id, decision_id)
);

CREATE TABLE reports (
    case_id     text NOT NULL REFERENCES cases,
    channel_id  text NOT NULL,
    reporter_id text NOT NULL REFERENCES participants,
    note        text NOT NULL,
    at          timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (case_id, reporter_id)
);
CREATE INDEX reports_by_time ON reports (channel_id, at);
CREATE INDEX messages_reports ON messages (reported_message) WHERE reported_message IS NOT NULL;

CREATE TABLE case_notes (
    case_id   text NOT NULL REFERENCES cases,
    id        bigint GENERATED ALWAYS AS IDENTITY,
    author_id text NOT NULL REFERENCES participants,
    note      text NOT NULL,
    at        timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (case_id, id)
);

CREATE TABLE saved_reasons (
    account_id text PRIMARY KEY REFERENCES accounts,
    reasons    text[] NOT NULL
);

-- Every page shows the number of open cases, so it is kept and not counted. The account '' stands for all of a channel's.
CREATE TABLE case_counts (
    channel_id text NOT NULL,
    account_id text NOT NULL,
    state      text NOT NULL,
    cases      integer NOT NULL,
    hidden     integer NOT NULL,
    PRIMARY KEY (channel_id, account_id, state)
) WITH (fillfactor = 50);

-- Its argument is 1 for rows as they have become, and -1 for rows as they were.
-- +goose StatementBegin
CREATE FUNCTION count_cases() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO case_counts AS n
    SELECT channel_id, account, state, TG_ARGV[0]::integer * count(*), TG_ARGV[0]::integer * count(*) FILTER (WHERE hidden)
    FROM changed, unnest(ARRAY['', sender_account]) account GROUP BY 1, 2, 3
    ON CONFLICT (channel_id, account_id, state) DO UPDATE SET cases = n.cases + excluded.cases, hidden = n.hidden + excluded.hidden;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER count_added AFTER INSERT ON cases REFERENCING NEW TABLE AS changed EXECUTE FUNCTION count_cases('1');
CREATE TRIGGER count_after AFTER UPDATE ON cases REFERENCING NEW TABLE AS changed EXECUTE FUNCTION count_cases('1');
CREATE TRIGGER count_before AFTER UPDATE ON cases REFERENCING OLD TABLE AS changed EXECUTE FUNCTION count_cases('-1');

CREATE VIEW moderators AS
    SELECT id AS channel_id, owner_id AS account_id FROM channels WHERE kind = 'public' AND owner_id IS NOT NULL
    UNION
    SELECT m.channel_id, m.account_id FROM members m JOIN channels c ON c.id = m.channel_id
    WHERE (m.creator OR m.moderator) AND c.kind = 'public';

-- How many cases each moderator's account may see.
CREATE VIEW visible_counts AS
    SELECT m.account_id AS viewer, m.channel_id, n.state, CASE n.account_id WHEN '' THEN n.cases ELSE -n.hidden END AS cases
    FROM moderators m JOIN case_counts n ON n.channel_id = m.channel_id AND n.account_id = ANY (ARRAY['', m.account_id]);
