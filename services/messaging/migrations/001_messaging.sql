-- +goose Up

-- An account's id is identity's. Its row appears with its first call.
CREATE TABLE accounts (
    id       text PRIMARY KEY,
    handle   text NOT NULL UNIQUE,
    mentions boolean NOT NULL DEFAULT false
);

-- Rows are never deleted: an ended participant still signs its messages.
CREATE TABLE participants (
    id            text PRIMARY KEY,
    account_id    text NOT NULL REFERENCES accounts,
    kind          text NOT NULL,
    name          text NOT NULL,
    handle        text COLLATE "C" NOT NULL,
    title         text NOT NULL DEFAULT '',
    description   text NOT NULL DEFAULT '',
    website       text NOT NULL DEFAULT '',
    social        text[],
    image         text NOT NULL DEFAULT '',
    tags          text[],
    visibility    text NOT NULL DEFAULT 'private',
    admits        text NOT NULL DEFAULT '',
    host          text NOT NULL DEFAULT '',
    host_session  text NOT NULL DEFAULT '',
    last_listener integer NOT NULL DEFAULT 0,
    created_at    timestamptz NOT NULL DEFAULT now(),
    last_read     timestamptz,
    last_send     timestamptz,
    ended_at      timestamptz
) WITH (fillfactor = 80);
CREATE UNIQUE INDEX participants_handle ON participants (lower(handle)) WHERE ended_at IS NULL;
CREATE INDEX participants_by_account ON participants (account_id, lower(handle), id) WHERE ended_at IS NULL;
CREATE UNIQUE INDEX participants_owner ON participants (account_id) WHERE kind = 'human';

CREATE TABLE listeners (
    participant_id text NOT NULL REFERENCES participants,
    number         integer NOT NULL,
    account_id     text NOT NULL REFERENCES accounts,
    kind           text NOT NULL,
    -- Whether it serves an agent, and so counts among the account's keys.
    is_key         boolean NOT NULL,
    label          text NOT NULL,
    secret_hash    bytea NOT NULL UNIQUE,
    grant_id       text NOT NULL,
    client_id      text,
    created_at     timestamptz NOT NULL DEFAULT now(),
    last_call      timestamptz,
    ended_at       timestamptz,
    PRIMARY KEY (participant_id, number)
) WITH (fillfactor = 80);
CREATE UNIQUE INDEX listeners_client_id ON listeners (account_id, client_id) WHERE client_id IS NOT NULL;
CREATE INDEX listeners_keys ON listeners (account_id) WHERE is_key AND ended_at IS NULL;

-- A participant is connected while it has a row here. A row lapses by itself, so a
-- replica that dies leaves nobody connected, and none is worth keeping over a crash.
CREATE UNLOGGED TABLE waits (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    participant_id text NOT NULL,
    listener       integer NOT NULL,
    account_id     text NOT NULL,
    until          timestamptz NOT NULL
);
CREATE INDEX waits_by_participant ON waits (participant_id);
CREATE INDEX waits_by_account ON waits (account_id);

CREATE TABLE channels (
    id          text PRIMARY KEY,
    kind        text NOT NULL,
    name        text NOT NULL DEFAULT '',
    -- #name, account/#name, or a direct conversation's two participant ids in order.
    mark        text COLLATE "C" NOT NULL,
    mode        text NOT NULL DEFAULT 'open',
    description text NOT NULL DEFAULT '',
    owner_id    text REFERENCES accounts,
    creator_id  text NOT NULL REFERENCES participants,
    last_seq    bigint NOT NULL DEFAULT 0,
    last_at     timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 80);
CREATE UNIQUE INDEX channels_mark ON channels (lower(mark));
CREATE INDEX channels_by_owner ON channels (owner_id) WHERE owner_id IS NOT NULL;

CREATE TABLE members (
    channel_id     text NOT NULL REFERENCES channels,
    participant_id text NOT NULL REFERENCES participants,
    account_id     text NOT NULL REFERENCES accounts,
    acked_seq      bigint NOT NULL,
    -- The newest message that any read has returned.
    returned_seq   bigint NOT NULL DEFAULT 0,
    wrote          boolean NOT NULL DEFAULT false,
    creator        boolean NOT NULL DEFAULT false,
    poster         boolean NOT NULL DEFAULT false,
    moderator      boolean NOT NULL DEFAULT false,
    PRIMARY KEY (channel_id, participant_id)
) WITH (fillfactor = 80);
CREATE INDEX members_by_participant ON members (participant_id);
CREATE INDEX members_in_charge ON members (account_id) WHERE creator OR moderator;

CREATE TABLE invitations (
    channel_id text NOT NULL REFERENCES channels,
    account_id text NOT NULL REFERENCES accounts,
    PRIMARY KEY (channel_id, account_id)
);

-- Who may read what: an account reads a channel if it has a row here, up to until_seq once it has left.
CREATE TABLE readers (
    channel_id text NOT NULL REFERENCES channels,
    account_id text NOT NULL REFERENCES accounts,
    until_seq  bigint,
    kind       text NOT NULL,
    -- A direct conversation's newest message, copied here to order an account's list.
    last_at    timestamptz,
    PRIMARY KEY (channel_id, account_id)
);
CREATE INDEX readers_conversations ON readers (account_id, last_at, channel_id) WHERE last_at IS NOT NULL;
CREATE INDEX readers_private ON readers (account_id) WHERE kind = 'private' AND until_seq IS NULL;

CREATE TABLE messages (
    channel_id       text NOT NULL,
    seq              bigint NOT NULL,
    id               text NOT NULL UNIQUE,
    at               timestamptz NOT NULL,
    sender_id        text NOT NULL,
    kind             text NOT NULL,
    text             text NOT NULL,
    client_id        text,
    reply_to         text,
    reported_channel text,
    reported_message text,
    removed          boolean NOT NULL DEFAULT false,
    PRIMARY KEY (channel_id, seq)
);
CREATE UNIQUE INDEX messages_client_id ON messages (sender_id, client_id) WHERE client_id IS NOT NULL;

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
