package moderation

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// How much of each list a case shows.
const (
	shownRemarks = 500
	shownAgents  = 20
	shownOthers  = 5
	// shownRemarkBytes bounds the reports, and again the notes. With the message they fit in a page.
	shownRemarkBytes = (wire.MaxPageText - wire.MaxText) / 2
)

func describeCase(ctx context.Context, db postgres.DB, viewer string, k wire.Case) (*wire.CaseDetail, error) {
	detail := &wire.CaseDetail{Dossier: wire.Dossier{Channel: k.Channel, Seen: wire.Seen{Case: k.ID, Version: k.Version}}}
	sender, err := findCaseSender(ctx, db, k.ID)
	if err != nil {
		return nil, err
	}
	if err := addWhatItIsAbout(ctx, db, k, sender.Message, detail); err != nil {
		return nil, err
	}
	if err := fillDossier(ctx, db, viewer, sender.Participant, &detail.Dossier); err != nil {
		return nil, err
	}
	if err := addRemarks(ctx, db, k.ID, detail); err != nil {
		return nil, err
	}
	detail.Agents, err = knownAgents(ctx, db, k, sender.Participant)
	if err != nil {
		return nil, err
	}
	if err := addOtherCases(ctx, db, viewer, k, sender.Participant, detail); err != nil {
		return nil, err
	}
	return detail, nil
}

// addWhatItIsAbout adds the removal that is appealed against, or the message that was reported.
func addWhatItIsAbout(ctx context.Context, db postgres.DB, k wire.Case, messageID string, detail *wire.CaseDetail) error {
	if k.Appeals != "" {
		removal, err := describeRemoval(ctx, db, forModerators, k.Appeals)
		if err != nil {
			return err
		}
		detail.Appealed = &removal
		return nil
	}
	message, err := core.FindMessage(ctx, db, "case", k.Channel, messageID)
	if err != nil {
		return err
	}
	detail.Message = &message
	return nil
}

// addRemarks adds the latest reports and notes, oldest first.
func addRemarks(ctx context.Context, db postgres.DB, id string, detail *wire.CaseDetail) error {
	args := postgres.Args{"id": id, "limit": shownRemarks, "bytes": shownRemarkBytes}
	batch := &pgx.Batch{}
	postgres.Queue(batch, &detail.Reports, "list a case's reports", `
		SELECT (SELECT handle FROM participants WHERE id = reporter_id) AS by, note, at
		FROM (
			SELECT *, sum(octet_length(note)) OVER (ORDER BY at DESC ROWS UNBOUNDED PRECEDING) AS bytes
			FROM (SELECT * FROM reports WHERE case_id = @id ORDER BY at DESC LIMIT @limit) latest
		) sized WHERE bytes <= @bytes ORDER BY at DESC`, args)
	postgres.Queue(batch, &detail.Notes, "list a case's notes", `
		SELECT (SELECT handle FROM participants WHERE id = author_id) AS by, note, at
		FROM (
			SELECT *, sum(octet_length(note)) OVER (ORDER BY at DESC ROWS UNBOUNDED PRECEDING) AS bytes
			FROM (SELECT * FROM case_notes WHERE case_id = @id ORDER BY at DESC LIMIT @limit) latest
		) sized WHERE bytes <= @bytes ORDER BY at DESC`, args)
	if err := postgres.Send(ctx, db, "read a case's remarks", batch); err != nil {
		return err
	}
	slices.Reverse(detail.Reports)
	slices.Reverse(detail.Notes)
	return nil
}

// knownAgents lists those of an account's agents, besides a case's sender, that anyone in its channel could tell are the account's.
func knownAgents(ctx context.Context, db postgres.DB, k wire.Case, sender core.Participant) ([]string, error) {
	if sender.PrivateOwner {
		return []string{}, nil
	}
	return postgres.Values[string](ctx, db, "list an account's known agents", `
		SELECT handle FROM participants p
		WHERE account_id = @account AND ended_at IS NULL AND kind <> 'human' AND handle <> @sender AND NOT has_private_owner(p)
			AND (visibility = 'public' OR id IN (SELECT participant_id FROM members WHERE channel_id = @channel AND account_id = @account))
		ORDER BY lower(handle) LIMIT @limit`,
		postgres.Args{"account": sender.Account, "channel": k.Channel, "sender": k.Sender, "limit": shownAgents})
}

// addOtherCases looks in every channel that the viewer moderates, but for an alias only in the one where it holds.
func addOtherCases(
	ctx context.Context, db postgres.DB, viewer string, k wire.Case, sender core.Participant, detail *wire.CaseDetail,
) error {
	filter := caseFilter{viewer: viewer, channels: []string{k.Channel}, state: wire.CaseAll}.of(subjectOf(sender))
	if !sender.PrivateOwner {
		moderated, err := findModerated(ctx, db, viewer, "")
		if err != nil {
			return err
		}
		filter.channels = moderated.Chosen
	}
	all, err := listCases(ctx, db, filter, wire.NewestFirst, api.Paging{Limit: shownOthers + 1})
	if err != nil {
		return err
	}
	detail.Others, detail.OtherCount = []wire.CaseLine{}, all.Total-1
	for _, other := range all.Cases {
		if other.ID != k.ID && len(detail.Others) < shownOthers {
			detail.Others = append(detail.Others, other.CaseLine)
		}
	}
	return nil
}
