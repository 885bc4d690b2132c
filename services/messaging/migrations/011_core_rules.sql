-- +goose Up

-- What several statements share. The planner writes each of these into the statement that names it, so they cost nothing.
-- A rule that needs a subquery is a view or returns a table, since a plain function with one would be called for each row.

-- +goose StatementBegin

-- EVENTS

-- Tells an account's event streams of a change.
CREATE FUNCTION notify_account(account text, kind text, id text) RETURNS void LANGUAGE sql VOLATILE
    RETURN announce('messaging:' || account, kind, id);

-- Has a participant's open waits look again. A sync also has them check their credentials.
CREATE FUNCTION notify_participant(participant text, kind text) RETURNS void LANGUAGE sql VOLATILE
    RETURN announce('participant:' || participant, kind, '');

-- ACCOUNTS AND PARTICIPANTS

CREATE VIEW account_details AS
    SELECT a.id, coalesce(a.handle, '') AS handle, a.unlisted, a.public,
        coalesce((SELECT handle FROM participants WHERE account_id = a.id AND answers), '') AS answered_by
    FROM accounts a;

-- Whether nobody may learn which account a participant belongs to. Only a global agent's handle leaves that open.
CREATE FUNCTION has_private_owner(p participants) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN p.global AND p.owner_visibility <> 'public';

CREATE OR REPLACE VIEW private_agents AS SELECT id, account_id, handle FROM participants p WHERE has_private_owner(p);

-- What the rules need to know of a participant.
CREATE VIEW participant_facts AS
    SELECT id, account_id AS account, handle, path, kind, visibility, admits, one_way, capacity,
        coalesce(team_id, '') AS team, coalesce(queue, true) AS queues, answers, has_private_owner(p) AS private_owner,
        stopped, ended_at IS NOT NULL AS ended
    FROM participants p;

-- A participant as its own account sees it.
CREATE VIEW participant_details AS
    SELECT id, handle, kind, name, host, host_session, created_at, last_read, last_send,
        title, description, website, social, image, tags, visibility, owner_visibility, admits, one_way, capacity, queue, global,
        CASE WHEN ended_at IS NOT NULL THEN 'ended'
            WHEN stopped THEN 'stopped'
            WHEN EXISTS (SELECT FROM waits WHERE participant_id = p.id) THEN 'connected'
            ELSE 'away' END AS presence,
        CASE owner_visibility WHEN 'public' THEN split_part(path, '/', 1) ELSE '' END AS owner,
        CASE WHEN team_id IS NULL THEN '' ELSE (SELECT mark FROM channels WHERE id = p.team_id) END AS team
    FROM participants p;

-- Whom a name stands for: an id, which may have ended, or the name's live holder, a global agent before an account.
CREATE FUNCTION participant_named(key text) RETURNS TABLE (id text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id FROM participants WHERE id = key
    UNION ALL SELECT id FROM participants WHERE lower(name) = key AND global AND ended_at IS NULL
    UNION ALL SELECT id FROM participants WHERE lower(path) = key AND ended_at IS NULL
    LIMIT 1;
END;

-- The ids of an account's participants that have a presence. An unattended one is an agent with unread direct
-- messages that has neither waited nor read for five minutes.
CREATE FUNCTION with_presence(account text, presence text) RETURNS TABLE (id text) LANGUAGE sql STABLE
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
        AND EXISTS (
            SELECT FROM news n WHERE n.account_id = account AND n.participant_id = p.id
                AND n.seq > (SELECT acked_seq FROM members WHERE channel_id = n.channel_id AND participant_id = n.participant_id)
            OFFSET 0);
END;

-- An account's live agents and sessions that are of a kind, have a presence, and have some words. An empty filter is none.
CREATE FUNCTION participants_of(account text, wanted_kind text, presence text, words text[])
RETURNS TABLE (id text, name_key text, created_at timestamptz, last_read timestamptz, last_send timestamptz) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id, lower(handle), created_at, last_read, last_send FROM participants
    WHERE account_id = account AND ended_at IS NULL AND kind <> 'human' AND wanted_kind IN ('', kind)
        AND (presence = '' OR id IN (SELECT id FROM with_presence(account, presence)))
        AND has_words(lower(path) || ' ' || folded, words);
END;

-- LISTENERS

-- What the rules need to know of a listener and its participant. A farewell is told for a week.
CREATE VIEW listener_facts AS
    SELECT p.*, l.number, l.kind = 'session' AS ai_session, l.holder_id AS holder, l.grant_id, l.ended_at IS NOT NULL AS listener_ended,
        CASE WHEN l.ended_at > now() - interval '7 days' THEN l.farewell ELSE '' END AS farewell,
        coalesce(l.last_call > now() - interval '5 seconds', false) AS just_called
    FROM listeners l JOIN participant_facts p ON p.id = l.participant_id;

-- A listener as its account sees it. It is waiting while it has a wait open, and for a moment after.
CREATE VIEW listener_details AS
    SELECT 'l' || number AS id, participant_id, number, account_id, is_key, kind, label, created_at, last_call, last_wait, ended_at,
        waiting,
        last_call IS NULL AND last_wait IS NULL AND NOT waiting AS never_used,
        ended_at IS NULL AND coalesce(greatest(last_call, last_wait), created_at) < now() - interval '30 days' AND NOT waiting AS stale
    FROM (
        SELECT *, EXISTS (SELECT FROM waits w WHERE w.participant_id = l.participant_id AND w.listener = l.number) AS waiting
        FROM listeners l
    ) l;

-- Whether a listener is a working key in a state: never_used, stale, or with '' any.
CREATE FUNCTION key_is(state text, is_key boolean, ended_at timestamptz, never_used boolean, stale boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE
    RETURN is_key AND ended_at IS NULL AND CASE state WHEN 'never_used' THEN never_used WHEN 'stale' THEN stale ELSE true END;

-- CHANNELS

CREATE VIEW channel_details AS
    SELECT id, kind, name, CASE WHEN kind = 'direct' THEN '' ELSE mark END AS mark, mode, description, listed,
        (SELECT count(*) FROM members WHERE channel_id = c.id AND NOT dormant) AS member_count
    FROM channels c;

-- An invitation is pending while it waits for the answer of an account that is outside the channel.
CREATE VIEW invitation_details AS
    SELECT *, NOT accepted AND outside AS pending FROM (
        SELECT channel_id, account_id, named_id, accepted, NOT EXISTS (
            SELECT FROM readers r WHERE r.channel_id = i.channel_id AND r.account_id = i.account_id AND r.until_seq IS NULL
        ) AS outside
        FROM invitations i
    ) i;

-- Each participant, with each account that is in one of its private channels.
CREATE VIEW private_channel_contacts AS
    SELECT m.participant_id, r.account_id FROM readers r JOIN members m USING (channel_id)
    WHERE r.kind = 'private' AND r.until_seq IS NULL;

-- Whether a removal keeps its account out of its channel now.
CREATE FUNCTION in_force(r removals) RETURNS boolean LANGUAGE sql STABLE
    RETURN r.ended_at IS NULL AND coalesce(r.until > now(), true);

-- How an account stands in a channel. Of several removals the longest counts. Joined is about its owner in person.
CREATE FUNCTION account_in_channel(account text, channel text) RETURNS TABLE (
    invited boolean, "left" boolean, put_out boolean, owns boolean, needs_invitation boolean,
    removed boolean, removed_until timestamptz, joined boolean
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT (reader.channel_id IS NULL OR reader.until_seq IS NOT NULL) AND coalesce(invitation.unanswered, false),
        reader.until_seq IS NOT NULL,
        coalesce(reader.removed, false),
        coalesce(c.owner_id = account, false),
        c.kind = 'private' AND reader.until_seq IS NOT NULL AND invitation.unanswered IS NULL,
        removal.until IS NOT NULL,
        nullif(removal.until, 'infinity'),
        EXISTS (
            SELECT FROM members WHERE channel_id = channel
                AND participant_id = (SELECT id FROM participants WHERE account_id = account AND kind = 'human'))
    FROM channels c
    CROSS JOIN (SELECT bool_or(NOT accepted) AS unanswered FROM invitations WHERE channel_id = channel AND account_id = account) invitation
    CROSS JOIN (
        SELECT max(coalesce(until, 'infinity')) AS until FROM removals r WHERE channel_id = channel AND account_id = account AND in_force(r)
    ) removal
    LEFT JOIN readers reader ON reader.channel_id = channel AND reader.account_id = account
    WHERE c.id = channel
    OFFSET 0;
END;

-- The channels of many that an account is in, has left or is invited to, and that have some words and one of some members.
-- No members is no filter. The description of a channel that the account is not in is not searched.
CREATE FUNCTION channels_of(account text, words text[], participants text[]) RETURNS TABLE (id text, name_key text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.id, lower(c.mark)
    FROM (
        SELECT channel_id, bool_or(inside) AS inside FROM (
            SELECT channel_id, until_seq IS NULL AS inside FROM readers WHERE account_id = account AND kind <> 'direct'
            UNION ALL SELECT channel_id, NOT accepted FROM invitations WHERE account_id = account
        ) either GROUP BY 1
    ) known
    CROSS JOIN LATERAL (SELECT id, mark, folded FROM channels WHERE id = known.channel_id OFFSET 0) c
    WHERE (participants IS NULL OR EXISTS (SELECT FROM members WHERE channel_id = c.id AND participant_id = ANY (participants)))
        AND has_words(lower(c.mark) || ' ' || CASE WHEN inside THEN c.folded ELSE '' END, words);
END;

-- Those of an account's direct conversations that have one of some participants on either side.
CREATE FUNCTION conversations_of(account text, participants text[]) RETURNS TABLE (channel_id text, last_at timestamptz)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT r.channel_id, r.last_at
    FROM (SELECT DISTINCT channel_id FROM members WHERE participant_id = ANY (participants)) theirs
    CROSS JOIN LATERAL (SELECT * FROM readers WHERE channel_id = theirs.channel_id AND account_id = account OFFSET 0) r
    WHERE r.last_at IS NOT NULL;
END;

-- Those in which either side's handle has a part.
CREATE FUNCTION conversations_by_handle(account text, part text) RETURNS TABLE (channel_id text, last_at timestamptz)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT r.channel_id, r.last_at FROM readers r
    WHERE r.account_id = account AND r.last_at IS NOT NULL AND EXISTS (
        SELECT FROM members m
        WHERE m.channel_id = r.channel_id AND (SELECT strpos(lower(handle), part) > 0 FROM participants WHERE id = m.participant_id)
        OFFSET 0);
END;

-- THE DIRECTORY

CREATE VIEW public_entries AS
    SELECT 'standing' AS kind, id, handle, lower(handle) AS key, true AS listed, folded
    FROM participants WHERE visibility = 'public' AND ended_at IS NULL AND kind = 'standing'
    UNION ALL
    SELECT 'account', p.id, a.handle, lower(p.handle), NOT a.unlisted, ''
    FROM accounts a JOIN participants p ON p.account_id = a.id AND p.kind = 'human'
    UNION ALL
    SELECT 'channel', id, mark, lower(name) COLLATE "C", listed, folded
    FROM channels WHERE kind = 'public' AND owner_id IS NOT NULL;

-- The public entries of one name, or with '' all that are listed, that have some words and are of one kind, or with '' of any.
CREATE FUNCTION directory(exact_name text, words text[], wanted_kind text) RETURNS TABLE (kind text, id text, handle text, key text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT kind, id, handle, key FROM (
        SELECT * FROM public_entries WHERE exact_name <> '' AND key = exact_name
        UNION ALL SELECT * FROM public_entries WHERE exact_name = '' AND listed
    ) entry
    WHERE wanted_kind IN ('', kind) AND has_words(lower(handle) || ' ' || folded, words);
END;

-- MESSAGES

-- For where the sender is known already.
CREATE VIEW unsigned_messages AS
    SELECT id, channel_id AS channel, seq, at, sender_id, kind, text, coalesce(reply_to, '') AS reply_to, removed,
        CASE WHEN reported_message IS NOT NULL THEN json_build_object('channel', reported_channel, 'message', reported_message) END
            AS reported
    FROM messages;

CREATE VIEW signed_messages AS
    SELECT m.*, sender.handle AS sender, sender.kind = 'human' AS in_person
    FROM unsigned_messages m JOIN participants sender ON sender.id = m.sender_id;

-- How a participant stands to a sender. The block key is the sender's account, or a guest's own id.
-- Channel is the id of their conversation, or ''. Known says that the sender can tell that the participant exists.
CREATE FUNCTION recipient_facts(p participant_facts, sender text, sender_account text, block_key text)
RETURNS TABLE (channel text, known boolean, on_team boolean, blocked boolean, listening boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(conversation.id, ''),
        p.account = block_key
            OR EXISTS (SELECT FROM members WHERE channel_id = conversation.id AND participant_id = p.id AND wrote)
            OR EXISTS (SELECT FROM private_channel_contacts WHERE participant_id = p.id AND account_id = sender_account),
        p.team <> '' AND EXISTS (SELECT FROM readers WHERE channel_id = p.team AND account_id = sender_account AND until_seq IS NULL),
        p.account <> block_key AND EXISTS (SELECT FROM blocks WHERE account_id = p.account AND blocked_id = block_key),
        EXISTS (SELECT FROM waits WHERE participant_id = p.id)
    FROM (
        SELECT (
            SELECT id FROM channels WHERE lower(mark) = least(p.id COLLATE "C", sender) || ' ' || greatest(p.id COLLATE "C", sender)
        ) AS id OFFSET 0
    ) conversation;
END;

-- READING

-- Has the statements that lock several of a participant's memberships take turns, since each locks in an order of its own.
CREATE FUNCTION take_turn(participant text) RETURNS boolean LANGUAGE sql VOLATILE
    RETURN pg_advisory_xact_lock(hashtextextended(participant, 0)) IS NOT NULL;

-- How a membership stands to one of its participant's listeners, in a channel whose newest message is last_seq.
--   unread:    others have written past its cursor.
--   in_hand:   the listener has been given messages of it, and has not acknowledged them all.
--   may_serve: the listener serves it, or nobody does, or it relieves an older program that is not listening and has
--              nothing of it in hand. So a rotated key's successor answers at once, and nothing twice.
CREATE FUNCTION serving(m members, last_seq bigint, reader integer) RETURNS TABLE (unread boolean, in_hand boolean, may_serve boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT last_seq > m.acked_seq
            AND EXISTS (SELECT FROM messages WHERE channel_id = m.channel_id AND seq > m.acked_seq AND sender_id <> m.participant_id),
        coalesce(m.served_by = reader AND m.returned_seq > m.acked_seq, false),
        coalesce(m.served_by, reader) = reader OR (
            m.served_by < reader AND greatest(m.returned_seq, m.claimed_seq) <= m.acked_seq
            AND NOT EXISTS (SELECT FROM waits WHERE participant_id = m.participant_id AND listener = m.served_by OFFSET 0)
            AND NOT EXISTS (
                SELECT FROM listeners WHERE participant_id = m.participant_id AND number IN (m.served_by, reader) AND kind <> 'program'));
END;

-- The channels with news that one of an agent's listeners could read now, within its capacity. Listener 0 reads them all.
CREATE FUNCTION readable_now(participant text, reader integer)
RETURNS TABLE (id text, direct boolean, creator_id text, acked_seq bigint, last_seq bigint) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.id, c.kind = 'direct', c.creator_id, m.acked_seq, c.last_seq
    FROM members m JOIN channels c ON c.id = m.channel_id, serving(m, c.last_seq, reader) state
    WHERE m.participant_id = participant AND c.last_seq > m.acked_seq AND (reader = 0 OR state.may_serve AND (state.in_hand OR (
        SELECT capacity = 0 OR capacity > (
            SELECT count(*) FROM members m JOIN channels c ON c.id = m.channel_id, serving(m, c.last_seq, reader) other
            WHERE m.participant_id = participant AND other.in_hand AND other.unread)
        FROM participants WHERE id = participant)));
END;

-- The interrupt policy: why a message wakes a participant, or '' if it does not.
--   began:     the participant began the conversation.
--   addressed: the message mentions it or replies to it, and its account has mentions on.
CREATE FUNCTION wake_reason(me participants, sender text, sender_account text, direct boolean, began boolean, addressed boolean)
RETURNS TABLE (reason text, blocked boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT CASE
            WHEN blocked THEN ''
            WHEN me.kind <> 'session' THEN 'agent'
            WHEN NOT direct THEN CASE WHEN addressed THEN 'mention' ELSE '' END
            WHEN sender_account = me.account_id THEN 'own_account'
            WHEN EXISTS (SELECT FROM private_channel_contacts WHERE participant_id = me.id AND account_id = sender_account)
                THEN 'shared_channel'
            WHEN began THEN 'began'
            ELSE '' END,
        blocked
    FROM (SELECT EXISTS (SELECT FROM blocks WHERE account_id = me.account_id AND blocked_id IN (sender_account, sender)) AS blocked) block;
END;

-- wake_reason for each message that others sent to a channel after a number. A handle holds nothing that a pattern would misread.
CREATE FUNCTION wake_reasons(me participants, mentions boolean, channel text, direct boolean, creator text, after_seq bigint)
RETURNS TABLE (reason text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT why.reason FROM (
        SELECT m.sender_id, (SELECT account_id FROM participants WHERE id = m.sender_id) AS sender_account,
            NOT direct AND mentions AND (
                strpos(lower(m.text), lower(me.handle)) > 0 AND m.text ~* ('(^|[^a-z0-9_/-])' || me.handle || '($|[^a-z0-9_/-])')
                OR EXISTS (SELECT FROM messages WHERE id = m.reply_to AND sender_id = me.id OFFSET 0)
            ) AS addressed
        FROM messages m WHERE m.channel_id = channel AND m.seq > after_seq AND m.sender_id <> me.id
        OFFSET 0
    ) m, wake_reason(me, m.sender_id, m.sender_account, direct, creator = me.id, m.addressed) why;
END;

-- +goose StatementEnd
