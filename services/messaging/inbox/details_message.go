package inbox

// messageDetails describes a conversation or a channel by its latest unread message to the person. A list or an alert
// gets that message's words. Anyone who takes them whole gets what the same sender wrote among the last ten, oldest first.
const messageDetails = `
	SELECT p.channel_id AS subject, p.channel_id AS channel, p.direct, p.for_you - p.questions AS count,
		CASE WHEN p.direct THEN '' ELSE (SELECT mark FROM channels WHERE id = p.channel_id) END AS place,
		sender.handle AS "from", CASE WHEN sender.account_id = @account THEN latest.sender_id ELSE '' END AS participant,
		latest.seq, run.message, right(run.text, @length) AS text
	FROM unnest(@subjects::text[]) wanted (id)
	CROSS JOIN LATERAL (SELECT * FROM read_positions WHERE account_id = @account AND channel_id = wanted.id OFFSET 0) p
	CROSS JOIN LATERAL (
		SELECT seq, sender_id FROM addressed_messages
		WHERE account_id = @account AND channel_id = wanted.id AND NOT question ORDER BY seq DESC LIMIT 1
	) latest
	CROSS JOIN LATERAL (SELECT handle, account_id FROM participants WHERE id = latest.sender_id OFFSET 0) sender
	CROSS JOIN LATERAL (
		SELECT string_agg(left(m.text, @length), E'\n\n' ORDER BY recent.seq) AS text,
			max(m.id) FILTER (WHERE recent.seq = latest.seq) AS message
		FROM (
			SELECT seq, sender_id FROM addressed_messages
			WHERE account_id = @account AND channel_id = wanted.id AND NOT question
			ORDER BY seq DESC LIMIT CASE WHEN @length >= 16384 THEN 10 ELSE 1 END
		) recent
		CROSS JOIN LATERAL (SELECT id, text FROM shown_messages WHERE channel_id = wanted.id AND seq = recent.seq OFFSET 0) m
		WHERE recent.sender_id = latest.sender_id
	) run
	WHERE EXISTS (SELECT FROM readers WHERE channel_id = wanted.id AND account_id = @account AND until_seq IS NULL OFFSET 0)`
