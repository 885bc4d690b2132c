package core

import (
	"strconv"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
)

// Participant is what the rules need to know of an agent, a session, an owner in person or a guest: a row of participant_facts.
type Participant struct {
	ID, Account, Handle string
	// Path is account/name, which a global agent's handle is not.
	Path       string
	Kind       wire.Kind
	Visibility wire.Visibility
	Admits     wire.Admits
	OneWay     string
	Capacity   int
	// Team is a channel's id.
	Team string
	// Queues says that it takes messages while nothing listens, and Answers that it takes those sent to its account's handle.
	Queues, Answers bool
	// PrivateOwner says that nobody may learn whose it is.
	PrivateOwner   bool
	Stopped, Ended bool
	StopReason     string
	// MessagesSpent says that it has sent all that today's budget allows.
	MessagesSpent bool
	// Listener is the one through which it acts in this call. Its number is 0 if there is none.
	Listener Listener `db:"-"`
}

// AccountHandle is its account's handle.
func (p Participant) AccountHandle() string {
	account, _, _ := strings.Cut(p.Path, "/")
	return account
}

// ListenerKey tells its acting listener from every other.
func (p Participant) ListenerKey() string { return p.ID + "/" + strconv.Itoa(p.Listener.Number) }

// servingListener is the number of the agent's listener that is acting, or 0. Only an agent shares out its conversations.
func (p Participant) servingListener() int {
	if p.Kind != wire.Standing {
		return 0
	}
	return p.Listener.Number
}

func (p Participant) mustBeLive(field string) error {
	if p.Ended {
		return wire.ErrParticipantNotFound.New("%s has ended.", p.Handle).At(field)
	}
	return nil
}

// isAgent reports whether p is an agent or a session. A guest may be a person.
func (p Participant) isAgent() bool { return p.Kind == wire.Standing || p.Kind == wire.Session }
