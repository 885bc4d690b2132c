package remote

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

// names finds agents and channels. Such a service has no teammates, and shares no agent.
func (e emulator) names(ctx context.Context, in messaging.NamesRequest) (messaging.NameLists, error) {
	var out messaging.NameLists
	page := api.Paging{Limit: in.Limit}
	agents, err := e.participants(ctx, messaging.ParticipantsRequest{Query: in.Query, Paging: page})
	if err != nil {
		return out, err
	}
	for _, agent := range agents.Participants {
		out.Agents = append(out.Agents, messaging.NamedThing{ID: agent.ID, Name: agent.Handle, Detail: agent.Title})
	}
	channels, err := e.channels(ctx, messaging.ChannelsRequest{Query: in.Query, Paging: page})
	if err != nil {
		// The agents are still worth showing beside an outage.
		return out, err
	}
	for _, channel := range channels.Channels {
		out.Channels = append(out.Channels, messaging.NamedThing{ID: channel.ID, Name: channel.Mark, Detail: channel.Description})
	}
	return out, nil
}
