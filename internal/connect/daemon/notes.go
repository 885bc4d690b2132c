package daemon

import "context"

// People's notes wait in the projects service until their agent confirms them. The copy of the claims says which sessions have some.

// latestNoteFor is the id of a session's newest unconfirmed note, or 0. Known is false while there is no copy.
func (m *claimMirror) latestNoteFor(session string) (id int64, known bool) {
	all, problem := m.current()
	for _, project := range all {
		id = max(id, project.Notes[session])
	}
	return id, problem == nil
}

// checkNotes brings s.notes up to date, and needs s.mu. Each new note is worth a wake, even if the last was ignored.
func (s *session) checkNotes() {
	latest, known := s.daemon.claims.latestNoteFor(s.facts.ID)
	switch {
	case !known:
	case latest == 0:
		s.notes, s.latestNote = inbox{}, 0
	case latest > s.latestNote:
		s.notes, s.latestNote = inbox{unread: true}, latest
	}
}

// wakeForNotes follows each fetch of the copy.
func (d *daemon) wakeForNotes() {
	for _, s := range d.allSessions() {
		s.mu.Lock()
		s.wakeIfDue()
		s.mu.Unlock()
	}
}

// awaitConfirmation keeps a session from being nudged about notes that it has just confirmed, however slowly the server's event comes.
func (d *daemon) awaitConfirmation(ctx context.Context, call Call) {
	if call.Arguments["seen"] != nil {
		d.claims.catchUp(ctx)
	}
}
