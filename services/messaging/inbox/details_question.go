package inbox

const questionDetails = `
	SELECT m.id AS subject, asker.handle AS "from", left(m.text, @length) AS text, m.choices,
		m.channel_id AS channel, c.kind = 'direct' AS direct, m.id AS message, m.seq,
		CASE WHEN c.kind = 'direct' THEN '' ELSE c.mark END AS place,
		CASE WHEN asker.account_id = @account THEN asker.id ELSE '' END AS participant
	FROM unnest(@subjects::text[]) wanted (id)
	CROSS JOIN LATERAL (SELECT id, channel_id, seq, sender_id, text, choices FROM messages WHERE id = wanted.id OFFSET 0) m
	CROSS JOIN LATERAL (SELECT kind, mark FROM channels WHERE id = m.channel_id OFFSET 0) c
	CROSS JOIN LATERAL (SELECT id, handle, account_id FROM participants WHERE id = m.sender_id OFFSET 0) asker
	WHERE EXISTS (SELECT FROM readers WHERE channel_id = m.channel_id AND account_id = @account OFFSET 0)`
