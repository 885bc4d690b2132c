package messaging

import "github.com/meshdeck/meshdeck/api"

// Names is what a search and the palette find besides messages.
var Names = ours[NamesRequest, NameLists]("names",
	"Finds the account's agents, those shared with it, its teammates and its channels by name: the first few of each.")

// NamesRequest says what to find.
type NamesRequest struct {
	Query string `json:"query" jsonschema:"Words that a name, or what describes it, must hold."`
	Limit int    `json:"limit,omitempty" jsonschema:"How many of each kind. 50 by default."`
}

// Limits is for schemas.
func (NamesRequest) Limits() api.Limits { return api.Paging{}.Limits() }

// NameLists has each kind in the order of its names.
type NameLists struct {
	Agents    []NamedThing `json:"agents"`
	Shared    []NamedThing `json:"shared"`
	Teammates []Teammate   `json:"teammates"`
	Channels  []NamedThing `json:"channels"`
}

// NamedThing is an agent, a session or a channel.
type NamedThing struct {
	ID     string `json:"id"`
	Name   string `json:"name" jsonschema:"A handle, or a channel's mark."`
	Detail string `json:"detail,omitempty" jsonschema:"An agent's title, a shared agent's owner or a channel's description."`
}
