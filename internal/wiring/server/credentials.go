package server

import (
	"context"
	"fmt"
	"maps"
	"slices"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	messagingwire "github.com/meshdeck/meshdeck/api/messaging"
	projectswire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/leaks"
	"github.com/meshdeck/meshdeck/services/identity"
	"github.com/meshdeck/meshdeck/services/messaging/core"
	"github.com/meshdeck/meshdeck/services/projects"
)

// This file keeps each service's live credentials out of what other accounts read in any of them.

// liveCredentials is a leaks.Finder for the services other than messaging.
func (db *Database) liveCredentials(ctx context.Context, hashes [][]byte) ([]leaks.Credential, error) {
	tokens, err := identity.LiveCredentials(ctx, db.Identity, hashes)
	if err != nil {
		return nil, err
	}
	inProjects, err := projects.LiveCredentials(ctx, db.Projects, hashes)
	if err != nil {
		return nil, err
	}
	return append(tokens, inProjects...), nil
}

// publishingCalls are those whose words other accounts read, or may later, by what they write. A send judges its own audience.
var publishingCalls = []struct {
	writes string
	calls  []*api.Spec
}{
	{"a message", []*api.Spec{&messagingwire.GuestSend.Spec}},
	{"a profile", []*api.Spec{&messagingwire.Register.Spec, &messagingwire.ProfileSet.Spec}},
	{"a channel's description", []*api.Spec{&messagingwire.Create.Spec, &messagingwire.ChannelSet.Spec}},
	{"a report", []*api.Spec{&messagingwire.ReportMessage.Spec}},
	{"an appeal", []*api.Spec{&messagingwire.AppealRemoval.Spec}},
	{"a moderator's note", []*api.Spec{
		&messagingwire.RemoveMessage.Spec, &messagingwire.RemoveMember.Spec,
		&messagingwire.RemoveFlood.Spec, &messagingwire.CaseUpdate.Spec,
	}},
	{"a reason for stopping", []*api.Spec{&messagingwire.AgentStop.Spec}},
	{"a ticket", []*api.Spec{
		&projectswire.CreateTicket.Spec, &projectswire.CreateBatch.Spec, &projectswire.UpdateTicket.Spec, &projectswire.EditTicket.Spec,
		&projectswire.AddComment.Spec, &projectswire.HandOff.Spec, &projectswire.Review.Spec,
	}},
}

// unscreenedInProjects are the writes there that take a credential on purpose, and the ledger's, which masks what it is given.
var unscreenedInProjects = []*api.Spec{
	&projectswire.Connect.Spec, &projectswire.ReadInvite.Spec, &projectswire.Join.Spec, &projectswire.AddEntry.Spec,
}

// maskedArguments are a handoff's output, which is masked as the ledger is.
var maskedArguments = []string{"toolResults", "testResults"}

// whatItWrites is "" for a call that publishes nothing. A project's people read whatever is written there.
func whatItWrites(call api.Spec) string {
	isCall := func(spec *api.Spec) bool { return spec.Path == call.Path && spec.Method == call.Method }
	for _, group := range publishingCalls {
		if slices.ContainsFunc(group.calls, isCall) {
			return group.writes
		}
	}
	if call.Dialect == projectswire.Dialect && call.HasBody() && !slices.ContainsFunc(unscreenedInProjects, isCall) {
		return "a project"
	}
	return ""
}

// screen refuses a call that would publish a live credential. It reads every argument, so that a new one is covered too.
func (s *Server) screen(ctx context.Context, by audit.Actor, call api.Spec, in any) error {
	writes := whatItWrites(call)
	if writes == "" {
		return nil
	}
	encoded, err := api.Marshal(in)
	if err != nil {
		return fmt.Errorf("encode a call's arguments: %w", err)
	}
	if leaks.OwnHashes(string(encoded)) == nil {
		return nil
	}
	var arguments map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &arguments); err != nil {
		return fmt.Errorf("split a call's arguments: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if slices.Contains(maskedArguments, name) {
			continue
		}
		attempt := core.Attempt{Account: by.Account, By: by.Who, In: writes, Field: name}
		if err := s.Messaging.RefuseCredentials(ctx, attempt, string(arguments[name])); err != nil {
			return inDialect(call, err)
		}
	}
	return nil
}

// inDialect spells a refusal's code as the projects service does, for its calls.
func inDialect(call api.Spec, err error) error {
	if call.Dialect != projectswire.Dialect || !messagingwire.ErrSecretRefused.Is(err) {
		return err
	}
	refusal := api.AsError(err)
	return projectswire.ErrSecretRefused.New("%s", refusal.Message).At(refusal.Field)
}
