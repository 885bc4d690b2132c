-- +goose Up

CREATE TABLE cases (
    id             text PRIMARY KEY,
    channel_id     text NOT NULL REFERENCES channels,
    message_id     text NOT NULL UNIQUE REFERENCES messages (id),
    sender_account text NOT NULL REFERENCES accounts,
    -- Whether any report came from outside the sender's account, which hides the case from that account.
    from_outside   boolean NOT NULL,
    state          text NOT NULL DEFAULT 'open',
    version        integer NOT NULL DEFAULT 1,
    opened_at      timestamptz NOT NULL DEFAULT now(),
    changed_at     timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX cases_queue ON cases (channel_id, (state = 'open'), changed_at, id);
CREATE INDEX cases_by_sender ON cases (channel_id, sender_account);

CREATE TABLE reports (
    case_id     text NOT NULL REFERENCES cases,
    reporter_id text NOT NULL REFERENCES participants,
    note        text NOT NULL,
    at          timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (case_id, reporter_id)
);

CREATE TABLE decisions (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    case_id  text NOT NULL REFERENCES cases,
    act      text NOT NULL,
    actor_id text NOT NULL REFERENCES participants,
    reason   text NOT NULL,
    until    timestamptz,
    at       timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX decisions_by_case ON decisions (case_id);

-- An account's latest row in a channel is the one in force, until it runs out.
CREATE TABLE removals (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel_id text NOT NULL REFERENCES channels,
    account_id text NOT NULL REFERENCES accounts,
    actor_id   text NOT NULL REFERENCES participants,
    reason     text NOT NULL,
    until      timestamptz,
    at         timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX removals_by_account ON removals (channel_id, account_id, id);

CREATE VIEW moderators AS
    SELECT id AS channel_id, owner_id AS account_id FROM channels WHERE kind = 'public' AND owner_id IS NOT NULL
    UNION
    SELECT m.channel_id, m.account_id FROM members m JOIN channels c ON c.id = m.channel_id
    WHERE (m.creator OR m.moderator) AND c.kind = 'public';

-- The cases that each account may see: never one in which someone else reported it.
CREATE VIEW visible_cases AS
    SELECT m.account_id AS viewer, c.* FROM moderators m JOIN cases c USING (channel_id)
    WHERE c.sender_account <> m.account_id OR NOT c.from_outside;
