package moderation

import (
	"context"
	"math"
	"slices"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// shownDecisions is how many a case or a dossier shows.
const shownDecisions = 50

// describeDecisions returns decisions as an account may see them, latest first.
func describeDecisions(ctx context.Context, db postgres.DB, viewer string, ids []int64) ([]wire.Decision, error) {
	if len(ids) == 0 {
		return []wire.Decision{}, nil
	}
	return postgres.Rows[wire.Decision](ctx, db, "describe decisions", `
		SELECT d.id, d.act, d.at, d.reason, d.until, d.messages, actor.handle AS by, actor.account_id = @viewer AS own,
			coalesce((SELECT handle FROM private_agents WHERE id = d.participant_id), d.subject) AS subject,
			(SELECT mark FROM channels WHERE id = d.channel_id) AS mark,
			coalesce((SELECT id FROM cases k WHERE id = d.case_id AND NOT hidden_from(k, @viewer)), '') AS case
		FROM decisions d, LATERAL (SELECT handle, account_id FROM participants WHERE id = d.actor_id OFFSET 0) actor
		WHERE d.id = ANY (@ids) ORDER BY d.id DESC`,
		postgres.Args{"viewer": viewer, "ids": ids})
}

// describeDecision is describeDecisions for one. No id gives no decision.
func describeDecision(ctx context.Context, db postgres.DB, viewer string, id *int64) (*wire.Decision, error) {
	if id == nil {
		return nil, nil
	}
	found, err := describeDecisions(ctx, db, viewer, []int64{*id})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, nil
	}
	return &found[0], nil
}

// decisionThatMoved returns the one that put a case in its current state, or nil if a report or an appeal did.
func decisionThatMoved(ctx context.Context, db postgres.DB, viewer, caseID string) (*wire.Decision, error) {
	id, err := postgres.Value[*int64](ctx, db, "find the decision that moved a case", `
		SELECT coalesce(closed_by, (
			SELECT id FROM decisions WHERE act = 'reopened' AND id = (SELECT max(decision_id) FROM case_decisions WHERE case_id = @id)
		)) FROM cases WHERE id = @id`,
		postgres.Args{"id": caseID})
	if err != nil {
		return nil, err
	}
	return describeDecision(ctx, db, viewer, id)
}

// decisionThatRemoved returns the one that removed a message, or nil.
func decisionThatRemoved(ctx context.Context, db postgres.DB, viewer string, message wire.Message) (*wire.Decision, error) {
	if !message.Removed {
		return nil, nil
	}
	id, err := postgres.Value[*int64](ctx, db, "find the decision that removed a message", `
		SELECT removed_by FROM messages WHERE id = @id`,
		postgres.Args{"id": message.ID})
	if err != nil {
		return nil, err
	}
	return describeDecision(ctx, db, viewer, id)
}

// decisionsOn returns the latest on a subject's case, or with "" on its removal, oldest first.
func decisionsOn(ctx context.Context, db postgres.DB, viewer, channel string, s subject, caseID string) ([]wire.Decision, error) {
	ids, err := pickDecisionsOn(ctx, db, channel, s, caseID)
	if err != nil {
		return nil, err
	}
	decisions, err := describeDecisions(ctx, db, viewer, ids)
	if err != nil {
		return nil, err
	}
	slices.Reverse(decisions)
	return decisions, nil
}

func pickDecisionsOn(ctx context.Context, db postgres.DB, channel string, s subject, caseID string) ([]int64, error) {
	if caseID == "" {
		return postgres.Values[int64](ctx, db, "list the decisions on a removal", `
			SELECT id FROM decisions
			WHERE channel_id = @channel AND account_id = @account AND act IN ('removed_account', 'lifted_removal', 'granted_appeal')
				AND @agent = (SELECT agent FROM subject_of(participant_id, @account))
			ORDER BY id DESC LIMIT @limit`,
			postgres.With(s.in(channel), postgres.Args{"limit": shownDecisions}))
	}
	return postgres.Values[int64](ctx, db, "list the decisions on a case", `
		SELECT id FROM decisions
		WHERE id = ANY (ARRAY(SELECT decision_id FROM case_decisions WHERE case_id = @case ORDER BY 1 DESC LIMIT @limit))
			AND @agent = (SELECT agent FROM subject_of(participant_id, @account))`,
		postgres.Args{"case": caseID, "account": s.account, "agent": s.agent, "limit": shownDecisions})
}

func (s *service) decisions(ctx context.Context, c core.Caller, in wire.DecisionsRequest) (wire.DecisionList, error) {
	page, err := postgres.NewPage(in.Paging, int64(math.MaxInt64))
	if err != nil {
		return wire.DecisionList{}, err
	}
	moderated, err := findModerated(ctx, s.db, c.Account, in.Channel)
	if err != nil {
		return wire.DecisionList{}, err
	}
	filter := postgres.Args{"viewer": c.Account, "channels": moderated.Chosen}
	ids, err := postgres.Values[int64](ctx, s.db, "list decisions", `
		SELECT d.id FROM unnest(@channels::text[]) channel, LATERAL (
			SELECT id FROM decisions
			WHERE channel_id = channel AND id < @before AND id NOT IN (SELECT id FROM hidden_decisions(@viewer, @channels))
			ORDER BY id DESC LIMIT @limit
		) d ORDER BY d.id DESC LIMIT @limit`,
		postgres.With(filter, postgres.Args{"before": page.After.Key, "limit": page.Fetch()}))
	if err != nil {
		return wire.DecisionList{}, err
	}
	out := wire.DecisionList{Channels: moderated.Marks}
	out.Total, err = page.Total(ctx, s.db, len(ids), "count decisions", `
		SELECT (SELECT coalesce(sum(decisions), 0) FROM decision_counts WHERE channel_id = ANY (@channels))
			- (SELECT count(*) FROM hidden_decisions(@viewer, @channels))`, filter)
	if err != nil {
		return wire.DecisionList{}, err
	}
	ids, out.NextCursor = postgres.Cut(page, ids, func(id int64) (int64, string) { return id, "" })
	out.Decisions, err = describeDecisions(ctx, s.db, c.Account, ids)
	if err != nil {
		return wire.DecisionList{}, err
	}
	return out, nil
}
