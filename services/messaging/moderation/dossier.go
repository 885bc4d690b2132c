package moderation

import (
	"cmp"
	"context"
	"math"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// shownRecent is how many of a flood's messages a dossier shows.
const shownRecent = 200

func (s *service) dossier(ctx context.Context, c core.Caller, in wire.DossierRequest) (wire.Dossier, error) {
	if in.Removal != "" {
		return removalDossier(ctx, s.db, c.Account, in.Removal)
	}
	since, err := check.Time("since", in.Since)
	if err != nil {
		return wire.Dossier{}, err
	}
	if err := check.Between("through", in.Through, 0, math.MaxInt64); err != nil {
		return wire.Dossier{}, err
	}
	channel, err := s.core.RequestedChannel(ctx, c, wire.ChannelRequest{Channel: in.Channel})
	if err != nil {
		return wire.Dossier{}, err
	}
	if err := mustModerate(ctx, s.db, c, channel); err != nil {
		return wire.Dossier{}, err
	}
	about, err := findSaid(ctx, s.db, channel.ID, in.Message)
	if err != nil {
		return wire.Dossier{}, err
	}
	out, err := messageDossier(ctx, s.db, c.Account, about)
	if err != nil {
		return wire.Dossier{}, err
	}
	if since == nil {
		return out, nil
	}
	recent := flood{channel: channel.ID, subject: subjectOf(about.sender), since: *since, through: cmp.Or(in.Through, math.MaxInt64)}
	out.Recent, out.RecentCount, err = recent.find(ctx, s.db, shownRecent, excerptLength)
	return out, err
}

func messageDossier(ctx context.Context, db postgres.DB, viewer string, about said) (wire.Dossier, error) {
	seen, err := postgres.Row[wire.Seen](ctx, db, "find a message's case", `
		SELECT id AS case, version FROM cases k WHERE message_id = @message AND NOT hidden_from(k, @viewer)`,
		postgres.Args{"message": about.message.ID, "viewer": viewer})
	if err != nil && !postgres.Missing(err) {
		return wire.Dossier{}, err
	}
	out := wire.Dossier{Channel: about.message.Channel, Message: &about.message, Seen: seen}
	if err := fillDossier(ctx, db, viewer, about.sender, &out); err != nil {
		return wire.Dossier{}, err
	}
	return out, nil
}

func removalDossier(ctx context.Context, db postgres.DB, viewer, removal string) (wire.Dossier, error) {
	type removed struct {
		core.Participant
		Channel string
	}
	named, err := postgres.Row[removed](ctx, db, "find a removal", `
		SELECT p.*, r.channel_id AS channel FROM removals r JOIN participant_facts p ON p.id = r.participant_id
		WHERE r.id = @id AND r.channel_id IN (SELECT channel_id FROM moderators WHERE account_id = @viewer)`,
		postgres.Args{"id": removal, "viewer": viewer})
	if err != nil {
		return wire.Dossier{}, postgres.IfMissing(err, errNoRemoval)
	}
	out := wire.Dossier{Channel: named.Channel}
	if err := fillDossier(ctx, db, viewer, named.Participant, &out); err != nil {
		return wire.Dossier{}, err
	}
	return out, nil
}

// fillDossier completes a dossier that has its channel, and any message and case.
// Versions are read before what they stand for, so that a change in between makes an act stale and never blind.
func fillDossier(ctx context.Context, db postgres.DB, viewer string, about core.Participant, d *wire.Dossier) (err error) {
	s := subjectOf(about)
	if err := addStanding(ctx, db, viewer, about, d); err != nil {
		return err
	}
	d.OpenCases, err = countOpenCases(ctx, db, viewer, d.Channel, s)
	if err != nil {
		return err
	}
	d.Removals, err = currentRemovalsOf(ctx, db, viewer, d.Channel, s)
	if err != nil {
		return err
	}
	d.Decisions, err = decisionsOn(ctx, db, viewer, d.Channel, s, d.Seen.Case)
	if err != nil {
		return err
	}
	if d.Message == nil {
		return nil
	}
	d.RemovedBy, err = decisionThatRemoved(ctx, db, viewer, *d.Message)
	return err
}

func addStanding(ctx context.Context, db postgres.DB, viewer string, about core.Participant, d *wire.Dossier) error {
	type standing struct {
		AccountName, Mark, Owner string
		RemovalVersion, Members  int
	}
	now, err := postgres.Row[standing](ctx, db, "read how an account stands", `
		SELECT mark, owner_id AS owner,
			(SELECT name FROM account_name(@channel, @participant)) AS account_name,
			(SELECT version FROM removal_version(@channel, @account, @agent)) AS removal_version,
			(
				SELECT count(*) FROM members
				WHERE channel_id = @channel AND account_id = @account AND @agent = (SELECT agent FROM subject_of(participant_id, @account))
			) AS members
		FROM channels WHERE id = @channel`,
		postgres.With(subjectOf(about).in(d.Channel), postgres.Args{"participant": about.ID}))
	if err != nil {
		return err
	}
	d.Account, d.Mark, d.RemovalVersion, d.Members = now.AccountName, now.Mark, now.RemovalVersion, now.Members
	d.Participant = about.ID
	d.Removable = about.Account != now.Owner && about.Account != viewer
	if about.PrivateOwner {
		d.Agent = about.Handle
	}
	if d.Seen.Case == "" {
		d.Seen.Version = d.RemovalVersion
	}
	return nil
}

// currentRemovalsOf lists a subject's removals from the channels that the viewer moderates, the longest first.
// An alias holds in one channel, so nothing of another is listed under it.
func currentRemovalsOf(ctx context.Context, db postgres.DB, viewer, channel string, s subject) ([]wire.Removal, error) {
	ids, err := postgres.Values[string](ctx, db, "list a subject's removals", `
		SELECT id FROM removals r
		WHERE account_id = @account AND @agent = (SELECT agent FROM subject_of(participant_id, @account)) AND in_force(r)
			AND channel_id IN (SELECT channel_id FROM moderators WHERE account_id = @viewer) AND (@agent = '' OR channel_id = @channel)
		ORDER BY until DESC NULLS FIRST, at DESC`,
		postgres.With(s.in(channel), postgres.Args{"viewer": viewer}))
	if err != nil {
		return nil, err
	}
	return describeRemovals(ctx, db, forModerators, ids)
}
