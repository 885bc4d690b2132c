// Package inbox is what the services share of a person's inbox. Its rows are in the table inbox_items, which each service
// changes with the SQL functions inbox_raise and inbox_settle. The rows hold no words: each service describes its own kinds.
package inbox

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// AlertsTopic is where an item that is due an alert is announced.
const AlertsTopic = "inbox-alerts"

// Topic is where a change to an account's inbox is announced.
func Topic(account string) string { return "inbox:" + account }

// Request asks for the details of some of one person's items.
type Request struct {
	Account  string
	Subjects map[api.InboxKind][]string
	// Length is how many characters of each text are wanted.
	Length int
}

// Details holds, for each kind, those of the subjects that were found.
type Details map[api.InboxKind][]api.InboxDetails

// Describer finds the details of one service's kinds, and ignores the others.
type Describer func(context.Context, Request) (Details, error)

// Statements has the query that describes each of a service's kinds. Each takes @account, @subjects and @length,
// gives columns of api.InboxDetails, and leaves out what the account may not see.
type Statements map[api.InboxKind]string

// Describer runs the statements that a request needs, in one round trip.
func (s Statements) Describer(db postgres.DB) Describer {
	return func(ctx context.Context, in Request) (Details, error) {
		batch, found := &pgx.Batch{}, map[api.InboxKind]*[]api.InboxDetails{}
		for kind, subjects := range in.Subjects {
			if s[kind] == "" {
				continue
			}
			found[kind] = new([]api.InboxDetails)
			postgres.Queue(batch, found[kind], "describe items of the kind "+string(kind), s[kind],
				postgres.Args{"account": in.Account, "subjects": subjects, "length": in.Length})
		}
		if batch.Len() == 0 {
			return nil, nil
		}
		if err := postgres.Send(ctx, db, "describe inbox items", batch); err != nil {
			return nil, err
		}
		details := Details{}
		for kind, rows := range found {
			details[kind] = *rows
		}
		return details, nil
	}
}
