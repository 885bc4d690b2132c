package messaging

import "github.com/meshdeck/meshdeck/api"

// Limits on participants and channels. Those on text count characters.
const (
	MaxName               = 32
	MaxTitle              = 80
	MaxDescription        = 1000
	MaxLink               = 500
	MaxSocial             = 8
	MaxTags               = 16
	MaxOneWay             = 200
	MaxCapacity           = 10_000
	MaxLabel              = 80
	MaxHost               = 200
	MaxClientID           = 200
	MaxChannelDescription = 120
	// MaxHolders bounds a channel's posters, and its moderators.
	MaxHolders = 100
)

var (
	visibilities = api.OneOf(Private, Public)
	modes        = api.OneOf(Open, Announce)
	timestamp    = api.Limit{Format: "date-time"}
)

// Limits is for schemas.
func (Profile) Limits() api.Limits {
	return api.Limits{
		"title": {Max: MaxTitle}, "description": {Max: MaxDescription}, "tags": {Max: MaxTags},
		"website": {Max: MaxLink}, "image": {Max: MaxLink}, "social": {Max: MaxSocial},
		"visibility": visibilities, "owner_visibility": visibilities, "admits": api.OneOf(AdmitsSignedIn, AdmitsEveryone, AdmitsTeam),
		"one_way": {Max: MaxOneWay}, "capacity": {Max: MaxCapacity},
	}
}

// Limits is for schemas.
func (ProfileSetRequest) Limits() api.Limits {
	limits := Profile{}.Limits()
	limits["name"] = api.Limit{Min: 1, Max: MaxName}
	return limits
}

// Limits is for schemas.
func (RegisterRequest) Limits() api.Limits {
	return api.Limits{
		"kind": api.OneOf(Session, Standing), "name": {Max: MaxName}, "label": {Max: MaxLabel},
		"host": {Max: MaxHost}, "host_session": {Max: MaxHost}, "client_id": {Max: MaxClientID},
	}
}

// Limits is for schemas.
func (Participant) Limits() api.Limits {
	return api.Limits{"kind": api.OneOf(Session, Standing, Human, Guest), "presence": api.OneOf(Connected, Away, Stopped, Over)}
}

// Limits is for schemas.
func (Record) Limits() api.Limits {
	return api.Limits{"state": api.OneOf(Working, Idle, Waiting, Offline, Closed)}
}

// Limits is for schemas.
func (Teammate) Limits() api.Limits { return api.Limits{"kind": api.OneOf(Human, Session)} }

// Limits is for schemas.
func (Audience) Limits() api.Limits {
	return api.Limits{"ground": api.OneOf(SeenByTeam, ServedByTeam, InProject, UnsharedProject, InChannel, AnswersForAccount)}
}

// Limits is for schemas.
func (Listener) Limits() api.Limits {
	return api.Limits{"kind": api.OneOf(ProgramListener, SessionListener)}
}

// Limits is for schemas.
func (ParticipantsRequest) Limits() api.Limits {
	return api.Limits{
		"kind":     api.OneOf(Standing, Session),
		"presence": api.OneOf(Connected, Away, Stopped, Unattended),
		"state":    api.OneOf(Working, Idle, Waiting, Offline, Closed, AnyState),
		"order":    api.OneOf(ByName, ByActivity, ByLastRead, ByLastSend, ByNewest, ByNeed, ByState),
	}
}

// Limits is for schemas.
func (KeysRequest) Limits() api.Limits {
	return api.Limits{"state": api.OneOf(NeverUsed, StaleKey, EndedKey)}
}

// Limits is for schemas.
func (SessionReport) Limits() api.Limits {
	return api.Limits{"host": {Max: MaxHost}, "host_session": {Max: MaxHost}, "state": api.OneOf(Working, Idle, Waiting, Closed)}
}

// Limits is for schemas.
func (DirectoryRequest) Limits() api.Limits {
	return api.Limits{"kind": api.OneOf(AccountEntry, Standing, ChannelEntry)}
}

// Limits is for schemas.
func (Channel) Limits() api.Limits {
	return api.Limits{"kind": api.OneOf(PrivateChannel, PublicChannel, DirectChannel), "mode": modes}
}

// Limits is for schemas.
func (CreateRequest) Limits() api.Limits {
	return api.Limits{
		"name": {Max: MaxName}, "kind": api.OneOf(PrivateChannel, PublicChannel), "mode": modes,
		"description": {Max: MaxChannelDescription}, "client_id": {Max: MaxClientID},
	}
}

// Limits is for schemas.
func (ChannelSetRequest) Limits() api.Limits {
	return api.Limits{
		"mode": modes, "description": {Max: MaxChannelDescription}, "posters": {Max: MaxHolders}, "moderators": {Max: MaxHolders},
	}
}

// Limits is for schemas.
func (RoleRequest) Limits() api.Limits { return api.Limits{"role": api.OneOf(Poster, Moderator)} }

// Limits is for schemas. A text's limit is in bytes, so it may take fewer characters.
func (SendRequest) Limits() api.Limits {
	return api.Limits{"text": {Max: MaxText}, "client_id": {Max: MaxClientID}, "wait": {Max: MaxWait}, "choices": {Max: MaxChoices}}
}

// Limits is for schemas.
func (ReadRequest) Limits() api.Limits {
	return api.Limits{"limit": {Min: 1, Max: api.MaxPage}, "last": {Max: api.MaxPage}, "wait": {Max: MaxWait}}
}

// Limits is for schemas.
func (Receipt) Limits() api.Limits { return api.Limits{"kind": api.OneOf(Said, System, Report)} }

// Limits is for schemas.
func (Wake) Limits() api.Limits { return api.Limits{"wake_url": {Format: "uri"}} }

// Limits is for schemas.
func (SearchRequest) Limits() api.Limits { return api.Limits{"from": timestamp, "until": timestamp} }

// Limits is for schemas.
func (HistoryRequest) Limits() api.Limits { return api.Limits{"from": timestamp} }

// Limits is for schemas.
func (ReportRequest) Limits() api.Limits { return api.Limits{"note": {Max: MaxReason}} }

// Limits is for schemas.
func (RemoveMessageRequest) Limits() api.Limits { return api.Limits{"reason": {Max: MaxReason}} }

// Limits is for schemas.
func (RemoveMemberRequest) Limits() api.Limits {
	return api.Limits{"reason": {Max: MaxReason}, "until": timestamp}
}
