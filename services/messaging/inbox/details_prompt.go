package inbox

const waitingDetails = `
	SELECT p.id AS subject, p.id AS participant, p.handle AS "from", left(r.host, @length) AS title,
		concat_ws(' · ', nullif(r.repository, ''), nullif(r.branch, '')) AS place
	FROM unnest(@subjects::text[]) wanted (id)
	CROSS JOIN LATERAL (SELECT * FROM reported_sessions WHERE participant_id = wanted.id OFFSET 0) r
	CROSS JOIN LATERAL (SELECT id, handle FROM participants WHERE id = wanted.id OFFSET 0) p
	WHERE r.account_id = @account`

// approvalDetails gives the command only to a reader who takes the longest one whole. So no list or alert has any part of it.
const approvalDetails = `
	SELECT a.id AS subject, a.session_id AS participant, a.tool AS title,
		(SELECT handle FROM participants WHERE id = a.session_id) AS "from",
		(
			SELECT concat_ws(' · ', nullif(repository, ''), nullif(branch, '')) FROM reported_sessions WHERE participant_id = a.session_id
		) AS place,
		CASE WHEN @length::integer >= 16384 THEN a.text ELSE '' END AS text,
		CASE WHEN @length::integer >= 16384 THEN a.folder ELSE '' END AS folder
	FROM unnest(@subjects::text[]) wanted (id)
	CROSS JOIN LATERAL (SELECT * FROM approvals WHERE id = wanted.id OFFSET 0) a
	WHERE a.account_id = @account AND a.pending`
