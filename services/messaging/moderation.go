package messaging

import (
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/rest"
)

// openCasesSQL counts what waits in the queue of the account $1.
const openCasesSQL = `SELECT count(*) FROM visible_cases WHERE viewer = $1 AND (state = 'open')`

func (s *Service) serveModeration() {
	rest.Handle(s.Router, wire.ReportMessage, s.reportMessage)
	rest.Handle(s.Router, wire.RemoveMessage, s.removeMessage)
	rest.Handle(s.Router, wire.RemoveMember, s.removeMember)
	rest.Handle(s.Router, wire.Cases, s.cases)
	rest.Handle(s.Router, wire.CaseUpdate, s.caseUpdate)
}
