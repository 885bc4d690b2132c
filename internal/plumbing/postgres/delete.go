package postgres

import "context"

// DeleteSome deletes at most so many of a table's rows that meet a condition, and counts them. Neither may be a user's text.
func DeleteSome(ctx context.Context, db DB, table, condition string, args Args, limit int) (int, error) {
	return Affected(ctx, db, "delete from "+table,
		`DELETE FROM `+table+` WHERE ctid = ANY (ARRAY(SELECT ctid FROM `+table+` WHERE `+condition+` LIMIT @limit))`,
		With(args, Args{"limit": limit}))
}
