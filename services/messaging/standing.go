package messaging

import wire "github.com/meshdeck/meshdeck/api/messaging"

// standingSQL joins to each channel c how the account $1 stands there, as the columns standing.*.
// Of several removals the longest counts.
const standingSQL = ` CROSS JOIN LATERAL (
	SELECT (mine.channel_id IS NULL OR mine.until_seq IS NOT NULL) AND coalesce(i.pending, false) AS invited,
		mine.until_seq IS NOT NULL AS gone, coalesce(mine.put_out, false) AS put_out, coalesce(c.owner_id = $1, false) AS owns,
		c.kind = 'private' AND mine.until_seq IS NOT NULL AND i.pending IS NULL AS needs_invitation,
		removal.until IS NOT NULL AS removed, nullif(removal.until, 'infinity') AS removed_until
	FROM (SELECT bool_or(NOT accepted) AS pending FROM invitations WHERE channel_id = c.id AND account_id = $1) i
	CROSS JOIN (
		SELECT max(coalesce(r.until, 'infinity')) AS until FROM removals r WHERE r.channel_id = c.id AND r.account_id = $1 AND ` + currentSQL + `
	) removal
	LEFT JOIN readers mine ON mine.channel_id = c.id AND mine.account_id = $1
) standing `

func standingTargets(s *wire.ChannelStanding) []any {
	return []any{&s.Invited, &s.Left, &s.PutOut, &s.Owns, &s.NeedsInvitation, &s.Removed, &s.RemovedUntil}
}

// joinedSQL is true when the owner of the account $1 is a member of the channel c in person.
const joinedSQL = `EXISTS (
	SELECT FROM members WHERE channel_id = c.id AND participant_id = (SELECT id FROM participants WHERE account_id = $1 AND kind = 'human'))`
