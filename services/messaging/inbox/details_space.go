package inbox

const spaceDetails = `
	SELECT subject, left(text, @length) AS text FROM space_warnings WHERE account_id = @account AND subject = ANY (@subjects)`
