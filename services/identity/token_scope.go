package identity

import (
	"net/http"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
)

// Permit implements auth.Verifier.
func (s *Accounts) Permit(scope auth.Scope, call api.Spec, in any) error {
	if scope.ReadOnly && call.Path == messaging.Read.Path {
		return api.Errorf(http.StatusForbidden, "This token may change nothing, and read marks messages as delivered. Call history.")
	}
	if scope.ReadOnly && !onlyReads(call, in) {
		return api.Errorf(http.StatusForbidden,
			"This token may only read, so it cannot do that with %s. Create one that may write.", call.Name)
	}
	if scope.OneService && reachesProjects(call, in) {
		return api.Errorf(http.StatusForbidden, "This token is for messaging alone, and %s also reaches projects. Create one for both.",
			call.Name)
	}
	return nil
}

// messagingReads change nothing, and hand out no secret. A call that is not listed counts as a write.
var messagingReads = []*api.Spec{
	&messaging.Directory.Spec, &messaging.Audit.Spec, &messaging.Summarise.Spec, &messaging.Activity.Spec, &messaging.PolicyPreview.Spec,
	&messaging.Participants.Spec, &messaging.Keys.Spec, &messaging.GetUsage.Spec, &messaging.SpaceUsed.Spec, &messaging.Loops.Spec,
	&messaging.Conversations.Spec, &messaging.History.Spec, &messaging.Search.Spec, &messaging.Export.Spec, &messaging.InboxList.Spec,
	&messaging.Channels.Spec, &messaging.Members.Spec, &messaging.GetRetention.Spec, &messaging.Webhooks.Spec, &messaging.WebhookLog.Spec,
	&messaging.Cases.Spec, &messaging.GetDossier.Spec, &messaging.Decisions.Spec, &messaging.Workload.Spec, &messaging.Removals.Spec,
	&messaging.Teammates.Spec, &messaging.Reach.Spec, &messaging.Traffic.Spec, &messaging.Names.Spec,
	&messaging.SharedAgents.Spec, &messaging.SharedConversations.Spec, &messaging.SharedHistory.Spec,
}

func onlyReads(call api.Spec, in any) bool {
	if call.Dialect == projects.Dialect {
		return call.Method == http.MethodGet
	}
	// These both read and set.
	switch in := in.(type) {
	case messaging.PolicyRequest:
		return in.Mentions == nil
	case messaging.BlockRequest:
		return in.Participant == ""
	case messaging.ReasonsRequest:
		return in == messaging.ReasonsRequest{}
	case messaging.QuietHoursRequest:
		return in.OnlyReads()
	}
	return slices.ContainsFunc(messagingReads, func(read *api.Spec) bool { return read.Path == call.Path })
}

// reachesProjects reports whether a messaging call shows or changes what is in projects, as the inbox and its alerts do.
func reachesProjects(call api.Spec, in any) bool {
	switch in := in.(type) {
	case messaging.InboxListRequest, messaging.InboxSetRequest, messaging.WebhookSetRequest,
		messaging.TeammatesRequest, messaging.SessionsShareRequest, messaging.ReachRequest:
		return true
	case api.AuditRequest:
		// Its entries name the projects with which sessions are shared.
		return call.Path == messaging.Audit.Path
	case messaging.WebhookCreateRequest:
		return in.Participant == ""
	case messaging.PauseRequest:
		return in.All && call.Path == messaging.AgentStart.Path
	}
	return false
}
