package inbox

// secretDetails gives none of a message's words. For a refused credential, the place is what it was written into.
const secretDetails = `
	SELECT f.id AS subject, left(f.title, @length) AS title, f.participant_id AS participant,
		f.kind AS credential, f.credential_id, f.project_id AS project,
		coalesce(m.sender, f.sent_by) AS "from", coalesce(m.place, f.sent_in) AS place,
		coalesce(m.channel_id, '') AS channel, coalesce(m.direct, false) AS direct, coalesce(m.id, '') AS message, coalesce(m.seq, 0) AS seq
	FROM unnest(@subjects::text[]) wanted (id)
	CROSS JOIN LATERAL (SELECT * FROM secret_findings WHERE id = wanted.id OFFSET 0) f
	LEFT JOIN LATERAL (
		SELECT m.id, m.channel_id, m.seq, c.kind = 'direct' AS direct,
			CASE WHEN c.kind <> 'direct' THEN c.mark ELSE 'a conversation with ' || (
				SELECT handle FROM participants
				WHERE id = (SELECT participant_id FROM members WHERE channel_id = m.channel_id AND participant_id <> m.sender_id)
			) END AS place,
			(SELECT handle FROM participants WHERE id = m.sender_id) AS sender
		FROM messages m CROSS JOIN LATERAL (SELECT kind, mark FROM channels WHERE id = m.channel_id OFFSET 0) c
		WHERE m.id = f.message_id OFFSET 0
	) m ON true
	WHERE f.account_id = @account`
