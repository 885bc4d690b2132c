package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
)

// needs gives, for each address that a service elsewhere may be unable to serve, a call that it cannot do without.
// Where the nearest call has a stand-in that does not go this far, it is a neighbour that has none.
var needs = map[string]api.Spec{
	"/me/agents/stop":                               messaging.AgentStop.Spec,
	"/me/agents/start":                              messaging.AgentStart.Spec,
	"/me/agents?show=unattended":                    messaging.AgentStop.Spec,
	"/me/keys?show=ended":                           messaging.Audit.Spec,
	"/me/messages/new":                              messaging.Send.Spec,
	"/me/messages/{channel}/block":                  messaging.Block.Spec,
	"/me/channels/join":                             messaging.Join.Spec,
	"/me/channels/{channel}/invite":                 messaging.Invite.Spec,
	"/me/channels/{channel}/members/{member}/leave": messaging.Leave.Spec,
	// Without the members call the other holders of a role are unknown, and would be dropped.
	"/me/channels/{channel}/members/{member}/role": messaging.Invite.Spec,
	"/me/settings?preview":                         messaging.PolicyPreview.Spec,
	"/me/settings/password":                        identity.PasswordSet.Spec,
	"/me/settings/token":                           identity.TokenCreate.Spec,
	"/me/settings/revoke/{grant}":                  identity.Revoke.Spec,

	"/me/moderation/{case}/take":               messaging.Decisions.Spec,
	"/me/moderation/{case}/note":               messaging.Decisions.Spec,
	"/me/moderation/decisions":                 messaging.Decisions.Spec,
	"/me/moderation/decisions.csv":             messaging.Decisions.Spec,
	"/me/moderation/reasons":                   messaging.SavedReasons.Spec,
	"/me/moderation/in/{channel}/{seq}/report": messaging.ReportMessage.Spec,
	"/me/moderation/in/{channel}/{seq}/recent": messaging.RemoveFlood.Spec,
	"/me/removals":                             messaging.AppealRemoval.Spec,
	"/me/removals/{removal}/appeal":            messaging.AppealRemoval.Spec,

	"/projects/new":                                        projects.Create.Spec,
	"/projects/join":                                       projects.Join.Spec,
	"/projects/{project}/ledger":                           projects.Ledger.Spec,
	"/projects/{project}/brief/history":                    projects.Versions.Spec,
	"/projects/{project}/brief/history/{revision}/restore": projects.Versions.Spec,
	"/projects/{project}/tickets/{ticket}?comment":         projects.AddComment.Spec,
	"/projects/{project}/tickets/{ticket}/edit":            projects.EditTicket.Spec,
	"/projects/{project}/tickets/{ticket}/approve":         projects.Review.Spec,
	"/projects/{project}/tickets/{ticket}/send-back":       projects.Review.Spec,
	"/projects/{project}/sprints/{sprint}/edit":            projects.EditSprint.Spec,
	"/projects/{project}/sprints/{sprint}/start":           projects.StartSprint.Spec,
	"/projects/{project}/sprints/{sprint}/close":           projects.CloseSprint.Spec,
	"/projects/{project}/agents":                           projects.Agents.Spec,
	"/projects/{project}/agents/pair":                      projects.Pair.Spec,
	"/projects/{project}/settings":                         projects.Configure.Spec,
	"/projects/{project}/invite":                           projects.Invite.Spec,
}

// needOf finds an address in needs: by its route, and then with each part of its query.
func (s *Server) needOf(address *url.URL) (api.Spec, bool) {
	_, pattern := s.patterns.Handler(&http.Request{URL: &url.URL{Path: address.Path}})
	spec, ok := needs[pattern]
	for part := range strings.SplitSeq(address.RawQuery, "&") {
		if !ok {
			spec, ok = needs[pattern+"?"+part]
		}
	}
	return spec, ok
}

// newPatterns returns a mux that only names the route of an address.
func newPatterns() *http.ServeMux {
	mux := http.NewServeMux()
	for _, route := range Routes {
		mux.Handle(route.Pattern, http.NotFoundHandler())
	}
	return mux
}
