package messaging

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
)

const day = 24 * time.Hour

// summary runs for every page, so it reads counters and scans nothing.
func (s *Service) summary(ctx context.Context, c caller, _ api.None) (out wire.Summary, err error) {
	err = s.db.QueryRow(ctx, `SELECT `+accountColumns+`, agents, sessions, keys, (`+openCasesSQL+`) FROM accounts WHERE id = $1`, c.Account).
		Scan(append(accountTargets(&out.Account), &out.Agents, &out.Sessions, &out.Keys, &out.OpenCases)...)
	return out, err
}

func (s *Service) activity(ctx context.Context, c caller, in wire.ActivityRequest) (out wire.Overview, err error) {
	where, err := zone.Find("zone", in.Zone)
	if err != nil {
		return out, err
	}
	year, month, today := time.Now().In(where).Date()
	midnights := make([]time.Time, wire.ActivityDays+1)
	for i := range midnights {
		midnights[i] = time.Date(year, month, today-wire.ActivityDays+1+i, 0, 0, 0, 0, where)
	}
	var counts []int
	err = s.db.QueryRow(ctx, `
		SELECT ARRAY(
				SELECT (SELECT coalesce(sum(messages), 0) FROM activity WHERE account_id = $1 AND slot >= d.start AND slot < d.finish)
				FROM unnest($2::timestamptz[], $3::timestamptz[]) d (start, finish)),
			(SELECT count(DISTINCT participant_id) FROM waits WHERE account_id = $1),
			(SELECT count(*) FROM participants WHERE account_id = $1 AND stopped AND ended_at IS NULL),
			(SELECT count(*) FROM participants p WHERE p.ended_at IS NULL AND `+unattendedSQL+`),
			(SELECT count(*) FROM listeners l WHERE `+keyStates[wire.StaleKey]+`),
			(SELECT count(DISTINCT channel_id) FROM invitations i WHERE account_id = $1 AND `+pendingSQL+`)`,
		c.Account, midnights[:wire.ActivityDays], midnights[1:]).Scan(&counts, &out.Connected, &out.Stopped, &out.Unattended, &out.StaleKeys, &out.Invitations)
	for i, count := range counts {
		out.Days = append(out.Days, wire.Day{Date: midnights[i].Format(time.DateOnly), Messages: count})
	}
	return out, err
}
