package remote

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
)

// emulator answers one of our calls from a service's documented ones, and from what was last read with them.
type emulator struct {
	adapter
	cache  *loginCache
	client api.Client
}

func (a adapter) emulator(c api.Client) emulator {
	return emulator{adapter: a, cache: a.account.cacheOf(a.person.Login), client: c}
}

// emulation answers a call in the service's place.
type emulation func(e emulator, ctx context.Context, in any) (any, error)

// emulations holds, by callKey, every call that is not passed on as it is.
var emulations = indexByCall(
	emulate(messaging.Participants, emulator.participants),
	emulate(messaging.Keys, emulator.keys),
	emulate(messaging.Summarise, emulator.summary),
	emulate(messaging.Activity, emulator.activity),
	emulate(messaging.Register, emulator.register),
	emulate(messaging.ProfileSet, emulator.profileSet),
	emulate(messaging.End, emulator.end),
	emulate(messaging.InterruptPolicy, emulator.interruptPolicy),

	emulate(messaging.Conversations, emulator.conversations),
	emulate(messaging.History, emulator.history),
	emulate(messaging.Search, emulator.search),
	emulate(messaging.Names, emulator.names),

	emulate(messaging.Channels, emulator.channels),
	emulate(messaging.Members, emulator.members),
	emulate(messaging.Directory, emulator.directory),
	emulate(messaging.Create, emulator.createChannel),
	emulate(messaging.Join, emulator.join),
	emulate(messaging.Leave, emulator.leave),
	emulate(messaging.Invite, emulator.invite),
	emulate(messaging.ChannelSet, emulator.channelSet),
	emulate(messaging.RoleSet, emulator.roleSet),

	emulate(messaging.Cases, emulator.cases),
	emulate(messaging.GetDossier, emulator.dossier),
	emulate(messaging.Removals, emulator.removals),
	emulate(messaging.CaseUpdate, emulator.caseUpdate),
	emulate(messaging.RemoveMessage, emulator.removeMessage),
	emulate(messaging.RemoveMember, emulator.removeMember),

	emulate(projects.List, emulator.projectList),
	emulate(projects.Show, emulator.projectListing),
	emulate(projects.Find, emulator.find),
	emulate(projects.GetContext, emulator.projectContext),
	emulate(projects.GetVersion, emulator.briefVersion),
	emulate(projects.PatchBrief, emulator.patchBrief),

	emulate(projects.GetOverview, emulator.overview),
	emulate(projects.GetColumns, emulator.columns),
	emulate(projects.GetBoard, emulator.board),
	emulate(projects.GetTicket, emulator.ticket),
	emulate(projects.UpdateTicket, emulator.updateTicket),
	emulate(projects.CreateTicket, emulator.createTicket),
	emulate(projects.Sprints, emulator.sprints),
	emulate(projects.AssignSprint, emulator.assignSprint),
	emulate(projects.CreateSprint, emulator.createSprint),
)

type emulatedCall struct {
	spec   api.Spec
	answer emulation
}

// emulate pairs a call with the method that answers it, and has the compiler check that their types agree.
func emulate[In, Out any](call api.Call[In, Out], method func(emulator, context.Context, In) (Out, error)) emulatedCall {
	answer := func(e emulator, ctx context.Context, in any) (any, error) { return method(e, ctx, in.(In)) }
	return emulatedCall{spec: call.Spec, answer: answer}
}

func indexByCall(calls ...emulatedCall) map[string]emulation {
	index := map[string]emulation{}
	for _, call := range calls {
		index[callKey(call.spec)] = call.answer
	}
	return index
}

// write makes a documented call, after which nothing that was read is believed, even if its outcome is unknown.
func write[In, Out any](ctx context.Context, e emulator, call api.Call[In, Out], in In) (Out, error) {
	defer e.account.afterWrite()
	out, err := call.Do(ctx, e.client, in)
	return out, ignoreUndocumentedShape(call.Spec, err)
}
