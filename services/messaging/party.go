package messaging

import (
	"fmt"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
)

// party is what the rules need to know of a participant.
type party struct {
	id, account, handle string
	// path is account/name, which a global agent's handle is not.
	path       string
	kind       wire.Kind
	visibility wire.Visibility
	admits     wire.Admits
	oneWay     string
	capacity   int
	// team is a channel's id.
	team                        string
	queues, answers, namesOwner bool
	stopped, ended              bool
	// listener is the one through which it acts in this call. Its number is 0 if there is none.
	listener listening
}

const partyColumns = `p.id, p.account_id, p.handle, p.path, p.kind, p.visibility, p.admits, p.one_way, p.capacity, coalesce(p.team_id, ''),
	coalesce(p.queue, true), p.answers, NOT p.global OR p.owner_visibility = 'public', p.stopped, p.ended_at IS NOT NULL`

func (p *party) targets() []any {
	return []any{
		&p.id, &p.account, &p.handle, &p.path, &p.kind, &p.visibility, &p.admits, &p.oneWay, &p.capacity, &p.team,
		&p.queues, &p.answers, &p.namesOwner, &p.stopped, &p.ended,
	}
}

func (p party) accountHandle() string {
	account, _, _ := strings.Cut(p.path, "/")
	return account
}

// server is the number of the agent's listener that is acting, or 0. Only an agent shares out its conversations.
func (p party) server() int {
	if p.kind != wire.Standing {
		return 0
	}
	return p.listener.number
}

func (p party) mustBeLive(field string) error {
	if p.ended {
		return wire.ErrParticipantNotFound.New("%s has ended.", p.handle).At(field)
	}
	return nil
}

// connectedSQL is true while the participant whose id is given has a wait open.
func connectedSQL(id string) string {
	return fmt.Sprintf("EXISTS (SELECT FROM waits w WHERE w.participant_id = %s)", id)
}

var presenceSQL = `CASE WHEN p.ended_at IS NOT NULL THEN 'ended' WHEN p.stopped THEN 'stopped' WHEN ` + connectedSQL("p.id") + ` THEN 'connected' ELSE 'away' END`

const ownerSQL = `CASE p.owner_visibility WHEN 'public' THEN split_part(p.path, '/', 1) ELSE '' END`

var participantColumns = `p.id, p.handle, p.kind, ` + presenceSQL + `, ` + ownerSQL + `, ` + profileColumns

func participantTargets(p *wire.Participant) []any {
	return append([]any{&p.ID, &p.Handle, &p.Kind, &p.Presence, &p.Owner}, profileTargets(&p.Profile)...)
}
