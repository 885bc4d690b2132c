package projects

import (
	"context"
	"net/http"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const maxUnreadNotes = 20

func (c *projectCall) addNote(ctx context.Context, in wire.NoteRequest) (wire.Delivery, error) {
	agent, err := c.findAgent(ctx, in.AgentID)
	if err != nil {
		return wire.Delivery{}, err
	}
	if err := requiredText("text", &in.Text); err != nil {
		return wire.Delivery{}, err
	}
	unread, err := postgres.Value[int](ctx, c.db, "count the agent's unread notes", `
		SELECT count(*) FROM notes WHERE agent_id = @agent AND kind = 'note' AND read_at IS NULL`,
		postgres.Args{"agent": agent.ID})
	if err != nil {
		return wire.Delivery{}, err
	}
	if unread >= maxUnreadNotes {
		return wire.Delivery{}, api.Errorf(http.StatusBadRequest, "This agent has yet to read %d notes. Wait until it has.", maxUnreadNotes)
	}
	if err := c.settleAnswered(ctx, "", agent.ID); err != nil {
		return wire.Delivery{}, err
	}
	c.audit(ctx, "Left a note for an agent", agent.Name)
	return c.deliver(ctx, personsNote{kind: wire.PlainNote, text: in.Text}, noteRecipient{AgentID: agent.ID})
}

// personsNote is the caller's words to an agent. It may be about a ticket, and may be one of that ticket's comments.
type personsNote struct {
	kind      wire.NoteKind
	ticket    *ticketState
	commentID string
	text      string
}

// noteRecipient is an agent, and for a shared one the terminal that is meant, if one is.
type noteRecipient struct{ AgentID, Terminal string }

// deliver leaves a note for each of some agents that can still call, and says when each will hear it. A trigger has them woken.
func (c *projectCall) deliver(ctx context.Context, note personsNote, recipients ...noteRecipient) (wire.Delivery, error) {
	var ticketID, ticketKey string
	if note.ticket != nil {
		ticketID, ticketKey = note.ticket.ID, note.ticket.Key
	}
	var out wire.Delivery
	for _, recipient := range recipients {
		agent, err := postgres.Row[notedAgent](ctx, c.db, "leave a note", `
			WITH agent AS (
				SELECT a.* FROM agents a JOIN members m USING (project_id, account_id) WHERE a.id = @agent AND NOT a.ended
			), noted AS (
				INSERT INTO notes (agent_id, owner_id, terminal, kind, author, author_id, ticket_id, ticket_key, comment_id, text)
				SELECT id, account_id, @terminal, @kind, @author, @account, @ticket, @ticket_key, @comment, @text FROM agent
			)
			SELECT name, account_id, session_id, stopped FROM agent, stop_of(account_id, id, session_id, platform)`,
			postgres.Args{
				"agent": recipient.AgentID, "terminal": recipient.Terminal, "kind": note.kind, "author": c.Login, "account": c.Account,
				"ticket": asID(ticketID), "ticket_key": ticketKey, "comment": asID(note.commentID), "text": note.text,
			})
		if postgres.Missing(err) {
			continue
		}
		if err != nil {
			return wire.Delivery{}, err
		}
		hears, err := c.service.hearing(ctx, agent)
		if err != nil {
			return wire.Delivery{}, err
		}
		if told := (wire.Recipient{Agent: agent.Name, Hears: hears}); !slices.Contains(out.Recipients, told) {
			out.Recipients = append(out.Recipients, told)
		}
	}
	return out, nil
}

// leaveNotice tells an agent, in its status alone, what has become of its ticket.
func (c *projectCall) leaveNotice(ctx context.Context, agentID, ticketKey, text string) error {
	return postgres.Exec(ctx, c.db, "leave a notice", `
		INSERT INTO notes (agent_id, kind, confirmed, author, ticket_key, text)
		VALUES (@agent, 'notice', true, @author, @ticket_key, @text)`,
		postgres.Args{"agent": agentID, "author": c.author().Name, "ticket_key": ticketKey, "text": text})
}

// confirmNotes ignores the notes of other agents and other terminals, so that it can silence none but the caller's own.
func (c *projectCall) confirmNotes(ctx context.Context, in wire.SeenRequest) (api.Effect, error) {
	if len(in.Seen) == 0 || len(in.Seen) > wire.MaxSeen {
		return api.Effect{}, api.Invalid("seen", "List the ids of 1 to %d notes.", wire.MaxSeen)
	}
	// A terminal also confirms for the tools that take no sessionId, to which it has no name.
	confirmed, err := postgres.Affected(ctx, c.db, "confirm notes", `
		UPDATE notes n SET read_at = coalesce(read_at, now()), confirmed = NOT @shared OR u.terminal <> '',
			confirmed_by = n.confirmed_by || ARRAY[@terminal, '']
		FROM unconfirmed_notes u
		WHERE n.id = u.id AND u.agent_id = @agent AND u.id = ANY (@ids)
			AND u.terminal IN ('', @terminal) AND @terminal <> ALL (u.confirmed_by)`,
		postgres.Args{"agent": c.agent.ID, "ids": in.Seen, "shared": c.isShared(), "terminal": c.terminal})
	if err != nil {
		return api.Effect{}, err
	}
	return api.Effect{Unchanged: confirmed == 0}, nil
}

// markNotesRead records that a status has held these notes.
func (c *projectCall) markNotesRead(ctx context.Context, notes []wire.Note) error {
	if !slices.ContainsFunc(notes, func(note wire.Note) bool { return note.ReadAt == nil }) {
		return nil
	}
	return postgres.Exec(ctx, c.db, "mark notes as read", `
		WITH marked AS (UPDATE notes SET read_at = now() WHERE id = ANY (@ids) AND read_at IS NULL)
		SELECT announce(@topic || account_id, @event, project_id::text) FROM members WHERE project_id = @project`,
		postgres.Args{
			"project": c.project.ID, "ids": convert(notes, func(note wire.Note) int64 { return note.ID }),
			"topic": accountTopic, "event": wire.EventWork,
		})
}

// setNotesToUTC undoes the zone that PostgreSQL gives to times in JSON.
func setNotesToUTC(notes []wire.Note) {
	for i, note := range notes {
		notes[i].CreatedAt = note.CreatedAt.UTC()
		if note.ReadAt != nil {
			notes[i].ReadAt = new(note.ReadAt.UTC())
		}
	}
}

// sweepNotes deletes a note a day after it was read, once it has been confirmed by all who are at work, and otherwise after a month.
// A review's note and a notice stay until their ticket is handed in.
const sweepNotes = `
	DELETE FROM notes n WHERE kind NOT IN ('send_back', 'notice') AND (
		created_at < now() - interval '30 days'
		OR read_at < now() - interval '1 day' AND (confirmed OR confirmed_by <> '{}' AND NOT EXISTS (
			SELECT FROM held_tickets h WHERE h.agent_id = n.agent_id AND h.terminal <> ALL (n.confirmed_by)
		))
	)`
