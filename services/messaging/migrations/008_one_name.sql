-- +goose Up

-- +goose StatementBegin
DO $$
BEGIN
    IF to_regclass('identity.accounts') IS NULL THEN
        RETURN;
    END IF;
    -- Every account is here from its creation, and holds the name that it signs in with even before it has a handle.
    INSERT INTO accounts (id) SELECT id FROM identity.accounts ON CONFLICT DO NOTHING;
    INSERT INTO names (name, account_id)
    SELECT i.login, i.id FROM identity.accounts i JOIN accounts a USING (id) WHERE a.handle IS NULL
    ON CONFLICT (name) DO UPDATE SET account_id = excluded.account_id, released_at = NULL;

    -- The sessions of apps that a new password had disconnected.
    WITH ended AS (
        UPDATE listeners l SET ended_at = now()
        WHERE kind = 'session' AND ended_at IS NULL AND starts_with(grant_id, 'g_')
            AND NOT EXISTS (SELECT FROM identity.grants g WHERE g.id = l.grant_id)
        RETURNING participant_id, number
    )
    UPDATE members m SET served_by = NULL FROM ended e WHERE m.participant_id = e.participant_id AND m.served_by = e.number;
END $$;
-- +goose StatementEnd

-- Entries that named a recipient by its id. A direct conversation is named by its other side.
WITH named AS (
    SELECT a.account_id, a.id, coalesce(
        (SELECT handle FROM participants WHERE id = a.object),
        (SELECT mark FROM channels WHERE id = a.object AND kind <> 'direct'),
        (SELECT min(p.handle) FROM channels c JOIN participants p ON p.id = ANY (string_to_array(c.mark, ' '))
            WHERE c.id = a.object AND NOT (p.kind = 'human' AND p.account_id = a.account_id))) AS name
    FROM audit a WHERE a.action = 'Sent a message in person' AND a.object ~ '^[pc]_'
)
UPDATE audit a SET object = n.name, folded = replace(a.folded, a.object, lower(n.name))
FROM named n WHERE (a.account_id, a.id) = (n.account_id, n.id) AND n.name IS NOT NULL;

-- And those that named a key with no label by its id.
UPDATE audit SET object = regexp_replace(object, ': l(\d+)$', ': Key \1'), folded = regexp_replace(folded, ': l(\d+)$', ': key \1')
WHERE action = 'Ended a key' AND object ~ ': l\d+$';
