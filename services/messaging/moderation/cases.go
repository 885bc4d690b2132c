package moderation

import (
	"cmp"
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

var errNoCase = wire.ErrCaseNotFound.New("There is no such case among the channels that you moderate.").At("case")

func (s *service) cases(ctx context.Context, c core.Caller, in wire.CasesRequest) (wire.CaseList, error) {
	switch {
	case in.Case != "":
		return oneCase(ctx, s.db, c.Account, in.Case)
	case len(in.IDs) > 0:
		return someCases(ctx, s.db, c.Account, in.IDs)
	}
	err := check.OneOf("state", &in.State, wire.CaseOpen, wire.CaseDismissed, wire.CaseResolved, wire.CaseClosed, wire.CaseAll)
	if err != nil {
		return wire.CaseList{}, err
	}
	if err := check.OneOf("order", &in.Order, "", wire.OldestFirst, wire.NewestFirst, wire.MostReported); err != nil {
		return wire.CaseList{}, err
	}
	usualOrder := wire.NewestFirst
	if in.State == wire.CaseOpen {
		usualOrder = wire.OldestFirst
	}
	moderated, err := findModerated(ctx, s.db, c.Account, in.Channel)
	if err != nil {
		return wire.CaseList{}, err
	}
	filter := caseFilter{viewer: c.Account, channels: moderated.Chosen, state: in.State, appeals: in.Appeals}
	filter, err = filter.named(ctx, s.db, in.Sender)
	if err != nil {
		return wire.CaseList{}, err
	}
	out, err := listCases(ctx, s.db, filter, cmp.Or(in.Order, usualOrder), in.Paging)
	if err != nil {
		return wire.CaseList{}, err
	}
	out.Channels = moderated.Marks
	return out, nil
}

// oneCase answers with a case and its detail.
func oneCase(ctx context.Context, db postgres.DB, viewer, id string) (wire.CaseList, error) {
	found, err := findCase(ctx, db, viewer, id)
	if err != nil {
		return wire.CaseList{}, err
	}
	found.Detail, err = describeCase(ctx, db, viewer, found)
	if err != nil {
		return wire.CaseList{}, err
	}
	return wire.CaseList{Cases: []wire.Case{found}, Paged: api.Paged{Total: 1}}, nil
}

func someCases(ctx context.Context, db postgres.DB, viewer string, ids []string) (wire.CaseList, error) {
	if len(ids) > postgres.MaxLimit {
		return wire.CaseList{}, api.Invalid("ids", "Name %d cases at most.", postgres.MaxLimit)
	}
	found, err := findCases(ctx, db, viewer, ids)
	if err != nil {
		return wire.CaseList{}, err
	}
	return wire.CaseList{Cases: found, Paged: api.Paged{Total: len(found)}}, nil
}

// findCases returns those of the ids that are cases which an account may see, without their detail.
func findCases(ctx context.Context, db postgres.DB, viewer string, ids []string) ([]wire.Case, error) {
	trimmed := make([]string, len(ids))
	for i, id := range ids {
		trimmed[i] = strings.TrimSpace(id)
	}
	return postgres.Rows[wire.Case](ctx, db, "find cases", `
		SELECT line.* FROM (SELECT id, channel_id FROM cases k WHERE id = ANY (@ids) AND NOT hidden_from(k, @viewer) OFFSET 0) k
		CROSS JOIN LATERAL (SELECT * FROM case_lines WHERE id = k.id OFFSET 0) line
		WHERE k.channel_id IN (SELECT channel_id FROM moderators WHERE account_id = @viewer)
		ORDER BY k.id`,
		postgres.Args{"viewer": viewer, "ids": trimmed})
}

func findCase(ctx context.Context, db postgres.DB, viewer, id string) (wire.Case, error) {
	found, err := findCases(ctx, db, viewer, []string{id})
	if err != nil {
		return wire.Case{}, err
	}
	if len(found) == 0 {
		return wire.Case{}, errNoCase
	}
	return found[0], nil
}

// caseSender is whose message a case is about, or whom the removal named that it appeals against.
type caseSender struct {
	core.Participant
	// Message is an id, or "" for an appeal.
	Message string
}

func findCaseSender(ctx context.Context, db postgres.DB, id string) (caseSender, error) {
	return postgres.Row[caseSender](ctx, db, "find a case's sender", `
		SELECT p.*, coalesce(k.message_id, '') AS message FROM cases k JOIN participant_facts p ON p.id = k.sender_id WHERE k.id = @id`,
		postgres.Args{"id": id})
}
