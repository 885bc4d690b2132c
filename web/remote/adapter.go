package remote

import (
	"context"
	"errors"
	"net/http"
	"reflect"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/store"
)

// maxRefusalBytes bounds a service's own words on a page.
const maxRefusalBytes = 600

// ErrLacking is the code of a refusal for what a service cannot do.
var ErrLacking = api.Code{Name: "not_offered", Status: http.StatusUnprocessableEntity}

// Lacking says that a service cannot do something.
func Lacking(service string) *api.Error {
	return ErrLacking.New("The %s service that this dashboard uses does not offer this. Its own site may.", service)
}

func callKey(spec api.Spec) string { return spec.Method + " " + spec.Path }

// callSet holds calls by their callKey.
type callSet map[string]bool

func newCallSet(specs ...api.Spec) callSet {
	set := callSet{}
	for _, spec := range specs {
		set[callKey(spec)] = true
	}
	return set
}

func (set callSet) has(spec api.Spec) bool { return set[callKey(spec)] }

var (
	// ownerOnlyCalls are the documented calls that the dashboard makes as the owner in person, which an AI tool's token is not.
	ownerOnlyCalls = newCallSet(
		messaging.Send.Spec, messaging.Join.Spec, messaging.Leave.Spec, messaging.Invite.Spec, messaging.ReportMessage.Spec,
	)
	// panelCalls are the reads that fill part of a page, and leave it out when they have nothing.
	panelCalls = newCallSet(
		messaging.Audit.Spec, projects.Audit.Spec, identity.Audit.Spec,
		identity.Grants.Spec, identity.WaysIn.Spec, identity.Notices.Spec,
		messaging.PolicyPreview.Spec, projects.Agents.Spec, projects.SessionWork.Spec,
		messaging.Teammates.Spec, messaging.Reach.Spec, messaging.SharedAgents.Spec,
	)
	// listOrChangeCalls only list, unless they are given something.
	listOrChangeCalls = newCallSet(messaging.Block.Spec, messaging.SavedReasons.Spec)
	// listCalls are the reads that find nothing, and do not fail, when there is no messaging service.
	listCalls = newCallSet(
		messaging.Summarise.Spec, messaging.Participants.Spec, messaging.Channels.Spec, messaging.Conversations.Spec, messaging.Search.Spec,
		messaging.Names.Spec,
	)
)

// adapter implements api.Adapter for one person.
type adapter struct {
	*Service
	person  Person
	account *account
}

// Answer implements api.Adapter.
func (a adapter) Answer(ctx context.Context, c api.Client, call api.Untyped, in any) (any, error) {
	out, err := a.dispatch(ctx, c, call, in)
	return out, a.reword(err)
}

// dispatch passes a call on, emulates it, answers it with nothing or refuses it.
func (a adapter) dispatch(ctx context.Context, c api.Client, call api.Untyped, in any) (any, error) {
	if err := a.Learn(ctx, c, a.person); err != nil {
		return nil, err
	}
	if !a.DocumentedOnly(a.person) {
		return call.Do(ctx, c, in)
	}
	if panelCalls.has(call.Spec) || listOrChangeCalls.has(call.Spec) && reflect.ValueOf(in).IsZero() {
		return nil, nil
	}
	if a.Lacks(a.person, call.Spec) {
		return nil, Lacking(call.Dialect.Service)
	}
	if emulation := emulations[callKey(call.Spec)]; emulation != nil {
		return emulation(a.emulator(c), ctx, in)
	}
	if call.Method == http.MethodGet {
		return call.Do(ctx, c, in)
	}
	defer a.account.afterWrite()
	out, err := call.Do(ctx, c, in)
	return out, ignoreUndocumentedShape(call.Spec, err)
}

// ignoreUndocumentedShape takes a messaging write for done by its status, since its vendor does not document the answer.
// Mesh documents an envelope.
func ignoreUndocumentedShape(spec api.Spec, err error) error {
	if !spec.Dialect.Enveloped && errors.Is(err, api.ErrOtherShape) {
		return nil
	}
	return err
}

// reword makes a service's refusal fit for a page that shows more than one service.
func (a adapter) reword(err error) error {
	if err == nil || errors.Is(err, store.ErrSignedOut) {
		return err
	}
	refusal := *api.AsError(err)
	if len(refusal.Message) > maxRefusalBytes {
		refusal.Message = excerpt(refusal.Message, maxRefusalBytes) + "…"
	}
	if refusal.Status == http.StatusUnauthorized {
		// The token was renewed and refused again, which is the service's fault and must not take other panels with it.
		refusal.Status = http.StatusServiceUnavailable
	}
	switch {
	case refusal.Status >= http.StatusTooManyRequests && refusal.Code != "":
		refusal.Message = "The " + a.config.Name + " service says: " + refusal.Message
	case refusal.Status == http.StatusForbidden && a.person.Limited && refusal.Field == "":
		refusal.Message = "The " + a.config.Name + " service keeps this from a dashboard that registered itself, " +
			"so do it on the service's own site. It said: " + refusal.Message
	}
	return &refusal
}

// Absent is the adapter for a service that is not there, or not connected. What lists things for a panel finds nothing.
type Absent struct{}

// Answer implements api.Adapter.
func (Absent) Answer(_ context.Context, _ api.Client, call api.Untyped, _ any) (any, error) {
	if call.Method == http.MethodGet || panelCalls.has(call.Spec) || listCalls.has(call.Spec) {
		return nil, nil
	}
	return nil, ErrLacking.New("No %s service is connected.", call.Dialect.Service)
}

// Follow implements api.Adapter.
func (Absent) Follow(ctx context.Context, _ api.Client, _ api.Stream, _ func(api.Event)) error {
	<-ctx.Done()
	return ctx.Err()
}
