package remote

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/store"
)

// ErrLacking is the code of a refusal for what a service cannot do.
var ErrLacking = api.Code{Name: "not_offered", Status: http.StatusUnprocessableEntity}

// Lacking says that a service cannot do something.
func Lacking(service string) *api.Error {
	return ErrLacking.New("The %s service that this dashboard uses does not offer this. Its own site may.", service)
}

// adapter implements api.Adapter for one person.
type adapter struct {
	*Service
	person  Person
	account *account
}

// view is one call's way to the service, and to what was last read from it.
type view struct {
	adapter
	*mirror
	client api.Client
}

type answer func(v view, ctx context.Context, in any) (any, error)

func keyOf(spec api.Spec) string { return spec.Method + " " + spec.Path }

type entry struct {
	api.Spec
	answer
}

// by pairs a call with what answers it in the service's place.
func by[In, Out any](call api.Call[In, Out], do func(view, context.Context, In) (Out, error)) entry {
	return entry{call.Spec, func(v view, ctx context.Context, in any) (any, error) { return do(v, ctx, in.(In)) }}
}

// answers holds every call that is not passed on as it is.
var answers = func() map[string]answer {
	all := map[string]answer{}
	for _, e := range slices.Concat(messagingAnswers, moderationAnswers, projectAnswers) {
		all[keyOf(e.Spec)] = e.answer
	}
	return all
}()

func setOf(specs ...api.Spec) map[string]bool {
	set := map[string]bool{}
	for _, spec := range specs {
		set[keyOf(spec)] = true
	}
	return set
}

// needsOwner holds the documented calls that the dashboard makes as the owner in person, which an AI tool's token is not.
var needsOwner = setOf(messaging.Send.Spec, messaging.Join.Spec, messaging.Leave.Spec, messaging.Invite.Spec, messaging.ReportMessage.Spec)

// panels holds the reads that fill part of a page, and leave it out when they have nothing.
var panels = setOf(messaging.Audit.Spec, projects.Audit.Spec, identity.Audit.Spec, identity.Grants.Spec, messaging.PolicyPreview.Spec, projects.Agents.Spec)

// Answer implements api.Adapter.
func (a adapter) Answer(ctx context.Context, c api.Client, call api.Untyped, in any) (out any, err error) {
	defer func() { err = a.reword(err) }()
	if err := a.Learn(ctx, c, a.person); err != nil {
		return nil, err
	}
	if !a.DocumentedOnly(a.person) {
		return call.Do(ctx, c, in)
	}
	v := a.view(c)
	switch answer := answers[keyOf(call.Spec)]; {
	// These two only list, unless they are given something.
	case panels[keyOf(call.Spec)], (call.Spec == messaging.Block.Spec || call.Spec == messaging.SavedReasons.Spec) && reflect.ValueOf(in).IsZero():
		return nil, nil
	case a.Lacks(a.person, call.Spec):
		return nil, Lacking(call.Dialect.Service)
	case answer != nil:
		return answer(v, ctx, in)
	case call.Method != http.MethodGet:
		defer v.account.changed(nil)
		out, err := call.Do(ctx, c, in)
		return out, unlessOnlyShape(call.Spec, err)
	}
	return call.Do(ctx, c, in)
}

func (a adapter) view(c api.Client) view { return view{a, a.account.mirrorOf(a.person.Login), c} }

// write makes a documented call, after which nothing that was read is believed, even if its outcome is unknown.
func write[In, Out any](ctx context.Context, v view, call api.Call[In, Out], in In) (Out, error) {
	defer v.account.changed(nil)
	out, err := call.Do(ctx, v.client, in)
	return out, unlessOnlyShape(call.Spec, err)
}

// unlessOnlyShape takes a messaging write for done by its status, since its vendor does not document the answer. Mesh documents an envelope.
func unlessOnlyShape(spec api.Spec, err error) error {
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
	if len(refusal.Message) > maxSentence {
		refusal.Message = excerpt(refusal.Message, maxSentence) + "…"
	}
	switch {
	case refusal.Status == http.StatusUnauthorized:
		// The token was renewed and refused again, which is the service's trouble and must not take other panels with it.
		refusal.Status = http.StatusServiceUnavailable
		fallthrough
	case refusal.Status >= http.StatusTooManyRequests:
		if refusal.Code != "" {
			refusal.Message = "The " + a.config.Name + " service says: " + refusal.Message
		}
	case refusal.Status == http.StatusForbidden && a.person.Limited && refusal.Field == "":
		refusal.Message = "The " + a.config.Name + " service keeps this from a dashboard that registered itself, so do it on the service's own site. It said: " + refusal.Message
	}
	return &refusal
}

// Absent is the adapter for a service that is not there, or not connected. What lists things for a panel finds nothing.
type Absent struct{}

var lists = setOf(messaging.Summarise.Spec, messaging.Participants.Spec, messaging.Channels.Spec, messaging.Conversations.Spec, messaging.Search.Spec)

// Answer implements api.Adapter.
func (Absent) Answer(_ context.Context, _ api.Client, call api.Untyped, _ any) (any, error) {
	if call.Method == http.MethodGet || panels[keyOf(call.Spec)] || lists[keyOf(call.Spec)] {
		return nil, nil
	}
	return nil, ErrLacking.New("No %s service is connected.", call.Dialect.Service)
}

// Follow implements api.Adapter.
func (Absent) Follow(ctx context.Context, _ api.Client, _ api.Stream, _ func(api.Event)) error {
	<-ctx.Done()
	return ctx.Err()
}
