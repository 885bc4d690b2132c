package inbox

const caseDetails = `
	SELECT k.id AS subject, line.sender AS "from", line.mark AS place, k.report_count AS count,
		k.channel_id AS channel, coalesce(k.message_id, '') AS message,
		left(coalesce((SELECT text FROM shown_messages WHERE id = k.message_id), k.appeal), @length) AS text
	FROM unnest(@subjects::text[]) wanted (id)
	CROSS JOIN LATERAL (SELECT * FROM cases k WHERE k.id = wanted.id AND NOT hidden_from(k, @account) OFFSET 0) k
	CROSS JOIN LATERAL (SELECT sender, mark FROM case_lines WHERE id = k.id OFFSET 0) line
	WHERE k.channel_id = ANY (ARRAY(SELECT channel_id FROM moderators WHERE account_id = @account))`
