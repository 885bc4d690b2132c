package daemon

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/connect/checkout"
)

const (
	// checkoutLife is how long git's answers are used for.
	checkoutLife = 2 * time.Second
	// renewalInterval is well under the shortest time in which a project lets claims lapse.
	renewalInterval = 20 * time.Second
)

// reportState is what the server was last told of a session. Its lock keeps the reports in order.
type reportState struct {
	sync.Mutex
	sent   messaging.SessionReport
	answer messaging.ReportedSession
	// dismissal is the refusal of a session that its owner has ended in the dashboard. The server is not asked again.
	dismissal error

	folder     string
	checkout   checkout.Checkout
	checkoutAt time.Time
}

// keepReporting returns once the session's end has been reported.
func (s *session) keepReporting(ctx context.Context) {
	retry := newRetry("report a session")
	var renewedAt time.Time
	for {
		wasClosed := s.snapshot().closed()
		_, err := s.report(ctx)
		if !messaging.ErrParticipantNotFound.Is(err) && retry.after(ctx, err) {
			continue
		}
		if ctx.Err() != nil || (wasClosed && s.daemon.forgetIfClosed(s)) {
			return
		}
		facts := s.snapshot()
		if facts.LastEvent.Sub(renewedAt) > renewalInterval && s.daemon.claims.anyHeldBy(facts.ID) {
			renewedAt = time.Now()
			s.reportToProjects(ctx, projects.SessionReport{Session: facts.ID})
		}
		if !s.changed.wait(ctx) {
			return
		}
	}
}

// report tells the server the session's state, unless it knows it, and returns who the session is there.
func (s *session) report(ctx context.Context) (messaging.ReportedSession, error) {
	s.reports.Lock()
	defer s.reports.Unlock()
	if s.reports.dismissal != nil {
		return messaging.ReportedSession{}, s.reports.dismissal
	}
	current := s.describe(ctx)
	if current == s.reports.sent {
		return s.reports.answer, nil
	}
	if current.State == messaging.Closed {
		s.releaseClaims(ctx)
	}
	answer, err := messaging.ReportSession.Do(ctx, s.daemon.server, current)
	s.noteAnswer(answer, err)
	if messaging.ErrParticipantNotFound.Is(err) {
		s.reports.dismissal = err
		s.releaseClaims(ctx)
	}
	if err != nil {
		// The server may have taken it all the same.
		s.reports.sent = messaging.SessionReport{}
		return messaging.ReportedSession{}, err
	}
	current.Follows = ""
	s.reports.sent, s.reports.answer = current, answer
	return answer, nil
}

// reportAfresh has the next report sent even if nothing has changed here.
func (s *session) reportAfresh() {
	s.reports.Lock()
	defer s.reports.Unlock()
	s.reports.sent = messaging.SessionReport{}
}

// lastCheckout is the worktree as the last report found it.
func (s *session) lastCheckout() checkout.Checkout {
	s.reports.Lock()
	defer s.reports.Unlock()
	return s.reports.checkout
}

// describe is all that leaves this machine about a session. It needs the reports' lock.
func (s *session) describe(ctx context.Context) messaging.SessionReport {
	s.mu.Lock()
	facts, wakeable := s.facts, s.wakeable()
	s.mu.Unlock()
	last := &s.reports
	// The folder of a session that has ended may have gone too.
	stale := !facts.closed() && time.Since(last.checkoutAt) > checkoutLife
	if stale || last.folder != facts.Folder {
		last.checkout = checkout.Read(ctx, facts.Folder)
		last.folder, last.checkoutAt = facts.Folder, time.Now()
	}
	return messaging.SessionReport{
		Host: s.tool.Name(), HostSession: facts.Session, Repository: last.checkout.Name(), Branch: last.checkout.Branch,
		State: facts.State, Wakeable: wakeable, Follows: facts.Follows,
	}
}

func (s *session) noteAnswer(answer messaging.ReportedSession, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.problem = err
	if answer.ID != "" {
		s.facts.ID, s.facts.Handle, s.facts.Follows = answer.ID, answer.Handle, ""
	}
	// The answer to an end says nothing of a stop, which its terminal's next session is to inherit.
	if answer.Stream != nil {
		s.noteStop(answer)
	}
}

func (s *session) releaseClaims(ctx context.Context) {
	if id := s.snapshot().ID; id != "" {
		s.reportToProjects(ctx, projects.SessionReport{Session: id, Ended: true})
	}
}

// reportToProjects is not tried again: the next event renews claims too, and those of an ended session lapse.
func (s *session) reportToProjects(ctx context.Context, report projects.SessionReport) {
	if _, err := projects.ReportSession.Do(ctx, s.daemon.server, report); err != nil {
		slog.Debug("cannot renew or release a session's claims", "error", err)
	}
}
