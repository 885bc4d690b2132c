package moderation

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

const maxReportNote = 200

// report is one that is being made, in its locked channel. The channel's actor is the reporter.
type report struct {
	tx      pgx.Tx
	channel core.Channel
	said
	note string
}

func (s *service) reportMessage(ctx context.Context, c core.Caller, in wire.ReportRequest) (wire.Reported, error) {
	if err := check.Line("note", &in.Note, maxReportNote); err != nil {
		return wire.Reported{}, err
	}
	return core.WithChannelLocked(ctx, s.core, c, in.ChannelRequest, func(tx pgx.Tx, channel core.Channel) (wire.Reported, error) {
		if err := mayReport(ctx, tx, channel); err != nil {
			return wire.Reported{}, err
		}
		about, err := findSaid(ctx, tx, channel.ID, in.Message)
		if err != nil {
			return wire.Reported{}, err
		}
		if !channel.Member && about.message.Seq > *channel.ReadableTo {
			return wire.Reported{}, channel.MustBeMember()
		}
		if about.sender.ID == channel.Actor.ID {
			return wire.Reported{}, api.Invalid("message", "This is your own message. Only another member's can be reported.")
		}
		return report{tx: tx, channel: channel, said: about, note: in.Note}.file(ctx)
	})
}

// mayReport admits a member, and the owner in person of an account that reads the channel and is not removed from it.
func mayReport(ctx context.Context, tx pgx.Tx, channel core.Channel) error {
	if err := mustBePublic(channel); err != nil {
		return err
	}
	if channel.Member || channel.Actor.Kind != wire.Human || channel.ReadableTo == nil {
		return channel.MustBeMember()
	}
	_, removed, err := core.CurrentRemoval(ctx, tx, channel)
	if err != nil {
		return err
	}
	if removed {
		return wire.ErrRemovedFromChannel.New("Your account is out of %s, so it cannot report there.", channel.Mark)
	}
	return nil
}

// earlierReports is what the same reporter has said of the message, and where its case stands.
type earlierReports struct {
	State wire.CaseState
	Notes []string
}

func (r report) file(ctx context.Context) (wire.Reported, error) {
	noModerator, err := r.hasNoModerator(ctx)
	if err != nil {
		return wire.Reported{}, err
	}
	earlier, err := postgres.Row[earlierReports](ctx, r.tx, "read the earlier reports", `
		SELECT state, ARRAY(SELECT note FROM reports WHERE case_id = k.id AND reporter_id = @reporter) AS notes
		FROM cases k WHERE message_id = @message`,
		postgres.Args{"message": r.message.ID, "reporter": r.channel.Actor.ID})
	if err != nil && !postgres.Missing(err) {
		return wire.Reported{}, err
	}
	out := wire.Reported{NoModerator: noModerator, Outcome: r.outcome(earlier)}
	if out.Outcome == wire.ReportRepeated || out.Outcome == wire.ReportAtLimit {
		out.Unchanged = true
		return out, nil
	}
	caseID, err := r.addToCase(ctx, len(earlier.Notes)+1)
	if err != nil {
		return wire.Reported{}, err
	}
	if !r.message.Removed && out.Outcome != wire.ReportNoted {
		if err := reopenCase(ctx, r.tx, caseID); err != nil {
			return wire.Reported{}, err
		}
	}
	// The protocol sends one message for each reporter, however often it reports.
	if out.Outcome == wire.ReportFiled {
		out.Reached, err = r.messageModerators(ctx)
		if err != nil {
			return wire.Reported{}, err
		}
	}
	return out, notifyOfCase(ctx, r.tx, r.channel.ID, caseID)
}

func (r report) outcome(earlier earlierReports) wire.ReportOutcome {
	sameNote := func(note string) bool { return fold.Text(note) == fold.Text(r.note) }
	switch {
	case len(earlier.Notes) == 0:
		return wire.ReportFiled
	case r.note == "" || r.message.Removed || slices.ContainsFunc(earlier.Notes, sameNote):
		return wire.ReportRepeated
	case len(earlier.Notes) >= wire.MaxReports:
		return wire.ReportAtLimit
	case earlier.State == wire.CaseDismissed:
		return wire.ReportReopened
	}
	return wire.ReportNoted
}

// hides reports whether this report hides its case from the sender's account: it does unless the reporter is of that account.
func (r report) hides() bool { return r.channel.Actor.Account != r.sender.Account }

// hasNoModerator reports whether the case would have no moderator who may see it.
// It is false for a private agent with no role of its own in the channel, since true would say whose the agent is.
func (r report) hasNoModerator(ctx context.Context) (bool, error) {
	if r.sender.Account != r.channel.Owner || !r.hides() {
		return false, nil
	}
	return postgres.Value[bool](ctx, r.tx, "look for another moderator", `
		SELECT NOT EXISTS (SELECT FROM moderators WHERE channel_id = @channel AND account_id <> @account) AND (
			NOT @private_owner
			OR EXISTS (SELECT FROM members WHERE channel_id = @channel AND participant_id = @sender AND (creator OR moderator)))`,
		postgres.Args{"channel": r.channel.ID, "account": r.sender.Account, "sender": r.sender.ID, "private_owner": r.sender.PrivateOwner})
}

// addToCase adds a reporter's first report, or a later one, to the message's one case, and returns that case's id.
// The case counts reporters, so that one of them cannot push it up the queue.
func (r report) addToCase(ctx context.Context, number int) (string, error) {
	state := wire.CaseOpen
	if r.message.Removed {
		state = wire.CaseResolved
	}
	return postgres.Value[string](ctx, r.tx, "file a report", `
		WITH k AS (
			INSERT INTO cases AS k (id, channel_id, message_id, sender_id, sender_account, hidden, state, report_count)
			VALUES (@id, @channel, @message, @sender, @sender_account, @hides, @state, 1)
			ON CONFLICT (message_id) DO UPDATE SET hidden = k.hidden OR @hides, report_count = k.report_count + (@number = 1)::integer
			RETURNING id
		)
		INSERT INTO reports (case_id, channel_id, reporter_id, note, number) SELECT id, @channel, @reporter, @note, @number FROM k
		RETURNING case_id`,
		postgres.Args{
			"id": secret.NewID(casePrefix), "channel": r.channel.ID, "message": r.message.ID, "state": state, "hides": r.hides(),
			"sender": r.sender.ID, "sender_account": r.sender.Account, "reporter": r.channel.Actor.ID, "note": r.note, "number": number,
		})
}

func reopenCase(ctx context.Context, tx pgx.Tx, id string) error {
	return postgres.Exec(ctx, tx, "reopen a case", `
		UPDATE cases SET state = 'open', version = version + 1, closed_by = NULL, opened_at = now(), changed_at = now()
		WHERE id = @id AND state <> 'open'`,
		postgres.Args{"id": id})
}

// messageModerators sends the report to the named moderators, or with none to the creator and the owner, and counts those reached.
// The reported account gets none unless the reporter is its own, so that it never learns who reported it.
func (r report) messageModerators(ctx context.Context) (reached int, err error) {
	moderators, err := postgres.Rows[core.Participant](ctx, r.tx, "list a channel's moderators", `
		WITH named AS (SELECT participant_id FROM members WHERE channel_id = @channel AND moderator)
		SELECT * FROM participant_facts WHERE id IN (
			SELECT participant_id FROM named
			UNION SELECT participant_id FROM members WHERE channel_id = @channel AND creator AND NOT EXISTS (SELECT FROM named)
			UNION SELECT id FROM participants WHERE account_id = @owner AND kind = 'human' AND NOT EXISTS (SELECT FROM named)
		) ORDER BY id`,
		postgres.Args{"channel": r.channel.ID, "owner": r.channel.Owner})
	if err != nil {
		return 0, err
	}
	for _, moderator := range moderators {
		if moderator.ID == r.channel.Actor.ID || moderator.ID == r.sender.ID || r.hides() && moderator.Account == r.sender.Account {
			continue
		}
		sent, err := r.messageModerator(ctx, moderator)
		if err != nil {
			return 0, err
		}
		if sent {
			reached++
		}
	}
	return reached, nil
}

// messageModerator sends the report as a direct message, unless the moderator takes none from the reporter.
func (r report) messageModerator(ctx context.Context, moderator core.Participant) (sent bool, err error) {
	reporter := r.channel.Actor
	err = core.MayMessage(ctx, r.tx, reporter, moderator)
	if _, refused := errors.AsType[*api.Error](err); refused {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	conversation, err := core.OpenDirect(ctx, r.tx, reporter, moderator)
	if err != nil {
		return false, err
	}
	_, err = core.Post(ctx, r.tx, core.Draft{
		Channel: conversation, Sender: reporter, Kind: wire.Report, Text: r.note,
		Reported: wire.MessageRef{Channel: r.channel.ID, Message: r.message.ID},
	})
	return true, err
}
