package inbox

const budgetDetails = `
	SELECT p.id AS subject, p.id AS participant, p.handle AS "from",
		left(p.handle || ' has ' || CASE
			WHEN messages_spent AND wakes_spent THEN format(
				'spent its daily budgets of messages (%s) and wakes (%s), so it neither sends nor is woken', message_budget, wake_budget)
			WHEN messages_spent THEN format('spent its daily budget of messages (%s), so its sends are refused', message_budget)
			ELSE format('spent its daily budget of wakes (%s), so new messages wait', wake_budget)
		END || ' until 00:00 UTC, unless you raise that.', @length) AS text
	FROM unnest(@subjects::text[]) wanted (id)
	CROSS JOIN LATERAL (SELECT * FROM participants WHERE id = wanted.id OFFSET 0) p
	WHERE p.account_id = @account AND (messages_spent OR wakes_spent)`
