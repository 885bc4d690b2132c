package inbox

// loopDetails names five of a loop's agents at most, the person's own first.
const loopDetails = `
	SELECT wanted.id AS subject, seen.paused[1] AS "from", seen.participant, seen.mark AS place, seen.channel, seen.direct,
		left(CASE
			WHEN total > 5 THEN array_to_string(handles[:4], ', ') || ' and ' || total - 4 || ' more'
			WHEN total > 1 THEN array_to_string(handles[:total - 1], ', ') || ' and ' || handles[total]
			ELSE handles[1] END || ' kept answering each other', @length) AS text
	FROM unnest(@subjects::text[]) wanted (id), loop_as_seen(@account, wanted.id) seen,
		LATERAL (SELECT seen.paused || seen.others AS handles, cardinality(seen.paused || seen.others) AS total OFFSET 0) named`
