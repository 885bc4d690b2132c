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

func (c *projectCall) addNote(ctx context.Context, in wire.NoteRequest) (api.None, error) {
	agent, err := c.findAgent(ctx, in.AgentID)
	if err != nil {
		return api.None{}, err
	}
	if err := requiredText("text", &in.Text); err != nil {
		return api.None{}, err
	}
	unread, err := postgres.Value[int](ctx, c.db, "count the agent's unread notes", `
		SELECT count(*) FROM notes WHERE agent_id = @agent AND read_at IS NULL`,
		postgres.Args{"agent": agent.ID})
	if err != nil {
		return api.None{}, err
	}
	if unread >= maxUnreadNotes {
		return api.None{}, api.Errorf(http.StatusBadRequest, "This agent has yet to read %d notes. Wait until it has.", maxUnreadNotes)
	}
	c.audit(ctx, "Left a note for an agent", agent.Name)
	return api.None{}, c.leaveNote(ctx, agent.ID, "", in.Text)
}

// leaveNote leaves an agent a note, about a ticket unless its key is "".
func (c *projectCall) leaveNote(ctx context.Context, agentID, ticketKey, text string) error {
	return postgres.Exec(ctx, c.db, "leave a note", `
		INSERT INTO notes (agent_id, author, ticket_key, text) VALUES (@agent, @author, @ticket_key, @text)`,
		postgres.Args{"agent": agentID, "author": c.author().Name, "ticket_key": ticketKey, "text": text})
}

// markNotesRead records that the agent has been handed these notes, which run from old to new.
func (c *projectCall) markNotesRead(ctx context.Context, notes []wire.Note) error {
	if !slices.ContainsFunc(notes, func(note wire.Note) bool { return note.ReadAt == nil }) {
		return nil
	}
	return postgres.Exec(ctx, c.db, "mark notes as read", `
		WITH marked AS (
			UPDATE notes SET read_at = now() WHERE agent_id = @agent AND read_at IS NULL AND created_at BETWEEN @oldest AND @newest
		)
		SELECT announce(@topic || account_id, @event, project_id::text) FROM members WHERE project_id = @project`,
		postgres.Args{
			"project": c.project.ID, "agent": c.agent.ID, "oldest": notes[0].CreatedAt, "newest": notes[len(notes)-1].CreatedAt,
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
