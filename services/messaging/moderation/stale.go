package moderation

import (
	"context"
	"strings"
	"time"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// mustBeCurrent refuses an act on a subject, or on one of its cases, that has been decided since its caller saw it.
// Earlier is the decision that has done this very act, if any. One of the caller's own is an act sent twice, which is no fault.
func (m moderating) mustBeCurrent(ctx context.Context, s subject, seen wire.Seen, earlier *wire.Decision) error {
	if seen == (wire.Seen{}) {
		return nil
	}
	version, err := m.currentVersion(ctx, s, seen.Case)
	if err != nil {
		return err
	}
	if seen.Version == 0 || seen.Version == version || earlier != nil && earlier.Own {
		return nil
	}
	decisions, err := decisionsOn(ctx, m.tx, m.viewer, m.channel.ID, s, seen.Case)
	if err != nil {
		return err
	}
	sentences := []string{"Nothing was done, because this changed after you saw it."}
	// Two, since the caller's own act on the account may have followed a colleague's on this case.
	for _, d := range decisions[max(len(decisions)-2, 0):] {
		sentences = append(sentences, describeInWords(d))
	}
	return wire.ErrStale.New("%s", strings.Join(sentences, " "))
}

// currentVersion is that of one of a subject's cases, or with "" that of its removals.
func (m moderating) currentVersion(ctx context.Context, s subject, caseID string) (int, error) {
	if caseID == "" {
		return postgres.Value[int](ctx, m.tx, "read the version of a subject's removals", `
			SELECT version FROM removal_version(@channel, @account, @agent)`, s.in(m.channel.ID))
	}
	version, err := postgres.Value[int](ctx, m.tx, "read a case's version", `
		SELECT version FROM cases k
		WHERE id = @id AND channel_id = @channel AND NOT hidden_from(k, @viewer)
			AND sender_account = @account AND @agent = (SELECT agent FROM subject_of(sender_id, @account))`,
		postgres.With(s.in(m.channel.ID), postgres.Args{"id": caseID, "viewer": m.viewer}))
	return version, postgres.IfMissing(err, errNoCase)
}

func describeInWords(d wire.Decision) string {
	did := d.By + " " + d.Words(lengthInWords)
	if d.Reason == "" {
		return did + "."
	}
	return did + ": “" + d.Reason + "”."
}

// lengthInWords says how long a removal lasts, for people to read.
func lengthInWords(until *time.Time) string {
	return core.RemovalLength(until, "2 Jan 2006, 15:04 MST")
}
