-- +goose Up

-- An account's id is identity's. Its row appears with its first call.
CREATE TABLE accounts (
    id       text PRIMARY KEY,
    handle   text UNIQUE,
    unlisted boolean NOT NULL DEFAULT true,
    public   boolean NOT NULL DEFAULT true,
    mentions boolean NOT NULL DEFAULT false,
    -- Live rows of each sort, kept by triggers, because every page shows them.
    agents   integer NOT NULL DEFAULT 0,
    sessions integer NOT NULL DEFAULT 0,
    keys     integer NOT NULL DEFAULT 0
);
-- Every guest belongs to this account, which nobody can sign in to.
INSERT INTO accounts (id) VALUES ('guests');

-- Handles and global names share one space. A name that was given up stays its account's for a while.
CREATE TABLE names (
    name        text PRIMARY KEY,
    account_id  text NOT NULL REFERENCES accounts,
    released_at timestamptz
);
INSERT INTO names (name, account_id) VALUES ('guest', 'guests');

-- Rows are never deleted: an ended participant still signs its messages.
CREATE TABLE participants (
    id            text PRIMARY KEY,
    account_id    text NOT NULL REFERENCES accounts,
    kind          text NOT NULL,
    name          text NOT NULL,
    -- account/name, or for the owner in person the account's handle.
    path          text COLLATE "C" NOT NULL,
    global        boolean NOT NULL DEFAULT false,
    handle        text COLLATE "C" GENERATED ALWAYS AS (CASE WHEN global THEN name ELSE path END) STORED,
    title         text NOT NULL DEFAULT '',
    description   text NOT NULL DEFAULT '',
    website       text NOT NULL DEFAULT '',
    social        text[],
    image         text NOT NULL DEFAULT '',
    tags          text[],
    visibility    text NOT NULL DEFAULT 'private',
    owner_visibility text NOT NULL DEFAULT '',
    admits        text NOT NULL DEFAULT '',
    one_way       text NOT NULL DEFAULT '',
    capacity      integer NOT NULL DEFAULT 0,
    queue         boolean,
    -- The profile's words, for searching.
    folded        text NOT NULL DEFAULT '',
    team_id       text,
    -- Whether it takes the messages that are sent to its account's handle.
    answers       boolean NOT NULL DEFAULT false,
    stopped       boolean NOT NULL DEFAULT false,
    -- Whether it is a session that ended by being idle, and can still be resumed.
    resumable     boolean NOT NULL DEFAULT false,
    host          text NOT NULL DEFAULT '',
    host_session  text NOT NULL DEFAULT '',
    last_listener integer NOT NULL DEFAULT 0,
    created_at    timestamptz NOT NULL DEFAULT now(),
    last_read     timestamptz,
    last_send     timestamptz,
    ended_at      timestamptz
) WITH (fillfactor = 80);
CREATE UNIQUE INDEX participants_path ON participants (lower(path)) WHERE ended_at IS NULL;
CREATE UNIQUE INDEX participants_global ON participants (lower(name)) WHERE global AND ended_at IS NULL;
CREATE UNIQUE INDEX participants_answering ON participants (account_id) WHERE answers;
CREATE INDEX participants_public ON participants (id) WHERE visibility = 'public' AND ended_at IS NULL;
CREATE INDEX participants_passing ON participants (id) WHERE kind IN ('session', 'guest') AND (ended_at IS NULL OR resumable);
CREATE INDEX participants_stopped ON participants (account_id) WHERE stopped;
CREATE INDEX participants_sessions ON participants (account_id) WHERE kind = 'session' AND ended_at IS NULL;
CREATE INDEX participants_by_team ON participants (team_id) WHERE team_id IS NOT NULL;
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
    -- Who made it: for a team's session, another account than the agent's.
    holder_id      text NOT NULL REFERENCES accounts,
    grant_id       text NOT NULL,
    client_id      text,
    created_at     timestamptz NOT NULL DEFAULT now(),
    last_call      timestamptz,
    last_wait      timestamptz,
    -- Whether a session is to be told that it is not listening: due, after_send or done.
    reminder       text NOT NULL DEFAULT 'due',
    reminded_at    timestamptz,
    ended_at       timestamptz,
    -- What its holder is told for a week afterwards, if there is more to say than that it ended.
    farewell       text NOT NULL DEFAULT '',
    PRIMARY KEY (participant_id, number)
) WITH (fillfactor = 80);
CREATE UNIQUE INDEX listeners_client_id ON listeners (account_id, client_id) WHERE client_id IS NOT NULL;
CREATE INDEX listeners_keys ON listeners (account_id) WHERE is_key AND ended_at IS NULL;
CREATE INDEX listeners_by_grant ON listeners (grant_id) WHERE ended_at IS NULL;

-- What each MCP connection has registered, resumed, attached or named. Listener 0 is an agent that it does not serve.
CREATE TABLE bindings (
    connection     text NOT NULL,
    participant_id text NOT NULL REFERENCES participants,
    listener       integer NOT NULL,
    at             timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (connection, participant_id)
);

-- Whose direct messages an account refuses: another account's id, or a guest's own.
CREATE TABLE blocks (
    account_id text NOT NULL REFERENCES accounts,
    blocked_id text NOT NULL,
    -- The sender that was named, since its account's handle may be a secret.
    named_id   text NOT NULL REFERENCES participants,
    at         timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, blocked_id)
);

-- A participant is connected while it has a row here. A row lapses by itself, so a
-- replica that dies leaves nobody connected, and none is worth keeping over a crash.
CREATE UNLOGGED TABLE waits (
    id             bigint PRIMARY KEY,
    participant_id text NOT NULL,
    listener       integer NOT NULL,
    account_id     text NOT NULL,
    -- A hold line or a socket, as opposed to a waiting read.
    listening      boolean NOT NULL,
    closed         boolean NOT NULL DEFAULT false,
    until          timestamptz NOT NULL
) WITH (fillfactor = 50);
CREATE INDEX waits_closed ON waits (id) WHERE closed;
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
    folded      text NOT NULL DEFAULT '',
    listed      boolean NOT NULL DEFAULT false,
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
    joined_seq     bigint NOT NULL DEFAULT 0,
    acked_seq      bigint NOT NULL,
    -- The newest message that any read has returned.
    returned_seq   bigint NOT NULL DEFAULT 0,
    wrote          boolean NOT NULL DEFAULT false,
    -- Which of an agent's listeners serves the conversation.
    served_by      integer,
    -- A resumable session's place, kept for it.
    dormant        boolean NOT NULL DEFAULT false,
    creator        boolean NOT NULL DEFAULT false,
    poster         boolean NOT NULL DEFAULT false,
    moderator      boolean NOT NULL DEFAULT false,
    PRIMARY KEY (channel_id, participant_id)
) WITH (fillfactor = 80);
CREATE INDEX members_by_participant ON members (participant_id);
CREATE INDEX members_served ON members (participant_id, served_by) WHERE served_by IS NOT NULL;
CREATE INDEX members_in_charge ON members (account_id) WHERE creator OR moderator;

CREATE TABLE invitations (
    channel_id text NOT NULL REFERENCES channels,
    account_id text NOT NULL REFERENCES accounts,
    -- The handle that was invited, since its account's may be a secret.
    named      text NOT NULL,
    PRIMARY KEY (channel_id, account_id)
);

CREATE INDEX invitations_by_account ON invitations (account_id);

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
CREATE INDEX readers_by_account ON readers (account_id, channel_id);
CREATE INDEX readers_groups ON readers (account_id) WHERE kind <> 'direct';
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

-- Times never go back within a channel, so halving finds the first message at or after one. It is last_seq + 1 if none is.
-- +goose StatementBegin
CREATE FUNCTION first_seq_at(channel text, moment timestamptz) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
    low bigint := 1;
    high bigint := (SELECT last_seq + 1 FROM channels WHERE id = channel);
BEGIN
    WHILE low < high LOOP
        IF (SELECT at FROM messages WHERE channel_id = channel AND seq = (low + high) / 2) < moment THEN
            low := (low + high) / 2 + 1;
        ELSE
            high := (low + high) / 2;
        END IF;
    END LOOP;
    RETURN low;
END $$;

CREATE FUNCTION count_live() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging AS $$
DECLARE
    change integer := (NEW.ended_at IS NULL)::int - (TG_OP = 'UPDATE' AND OLD.ended_at IS NULL)::int;
BEGIN
    UPDATE accounts SET
        agents = agents + change * (TG_ARGV[0] = 'participant' AND NEW.kind = 'standing')::int,
        sessions = sessions + change * (TG_ARGV[0] = 'participant' AND NEW.kind = 'session')::int,
        keys = keys + change * (TG_ARGV[0] = 'key')::int
    WHERE id = NEW.account_id AND change <> 0;
    RETURN NULL;
END $$;
-- +goose StatementEnd
-- Deferred, so that the account's row is the last that a transaction locks.
CREATE CONSTRAINT TRIGGER counted AFTER INSERT OR UPDATE OF ended_at ON participants DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW WHEN (NEW.kind IN ('standing', 'session')) EXECUTE FUNCTION count_live('participant');
CREATE CONSTRAINT TRIGGER counted AFTER INSERT OR UPDATE OF ended_at ON listeners DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW WHEN (NEW.is_key) EXECUTE FUNCTION count_live('key');

-- What follows is derived from messages, in batches, so that a send pays for none of it.
CREATE TABLE undigested (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel_id text NOT NULL,
    seq        bigint NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

-- A block is a few dozen messages of one scope: an account's direct conversations, or one channel.
-- Its signature is a Bloom filter of their character runs, which lets a search skip it unread.
CREATE TABLE search_blocks (
    id        bigint PRIMARY KEY,
    scope     text NOT NULL,
    first_at  timestamptz NOT NULL,
    last_at   timestamptz NOT NULL,
    weight    integer NOT NULL,
    signature bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
ALTER TABLE search_blocks ALTER signature SET STORAGE PLAIN;
CREATE INDEX search_blocks_by_time ON search_blocks (scope, last_at, id);

CREATE TABLE search_texts (
    block_id   bigint NOT NULL,
    channel_id text NOT NULL,
    seq        bigint NOT NULL,
    at         timestamptz NOT NULL,
    sender_id  text NOT NULL,
    -- The other side of a direct message.
    taker_id   text NOT NULL,
    folded     text NOT NULL
);
CREATE INDEX search_texts_by_block ON search_texts (block_id);

-- Messages of an account in each quarter of an hour, which adds up to any zone's days.
CREATE TABLE activity (
    account_id text NOT NULL,
    slot       timestamptz NOT NULL,
    messages   integer NOT NULL,
    PRIMARY KEY (account_id, slot)
) WITH (fillfactor = 80);

CREATE TABLE fortnights (
    participant_id text PRIMARY KEY,
    last_day       integer NOT NULL,
    messages       integer[] NOT NULL
) WITH (fillfactor = 80);

-- The newest direct message that each participant took, until it has been acknowledged.
CREATE TABLE news (
    account_id     text NOT NULL,
    participant_id text NOT NULL,
    channel_id     text NOT NULL,
    seq            bigint NOT NULL,
    PRIMARY KEY (account_id, participant_id, channel_id)
);

CREATE TABLE audit (
    account_id text NOT NULL,
    id         text COLLATE "C" NOT NULL,
    at         timestamptz NOT NULL DEFAULT now(),
    who        text NOT NULL,
    app        text NOT NULL,
    action     text NOT NULL,
    object     text NOT NULL,
    folded     text NOT NULL,
    PRIMARY KEY (account_id, id)
);
