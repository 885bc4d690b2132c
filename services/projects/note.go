package projects

import (
	"cmp"
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
)

const maxUnreadNotes = 20

const (
	// A note stays a day past its first reading, so that a lost answer does not lose it. One about a ticket stays until that is handed in.
	noteStandsSQL = `read_at IS NULL OR read_at > now() - interval '1 day' OR ticket_key <> ''`
	// notesSQL is the latest notes of agent a, from old to new.
	notesSQL = `(SELECT coalesce(json_agg(json_build_object('author', author, 'text', text, 'ticketKey', ticket_key, 'createdAt', created_at, 'readAt', read_at) ORDER BY created_at), '[]')
		FROM (SELECT * FROM notes WHERE agent_id = a.id AND (` + noteStandsSQL + `) ORDER BY read_at IS NULL DESC, created_at DESC LIMIT 50) n)`
)

func (v *visit) addNote(ctx context.Context, in wire.NoteRequest) (out api.None, err error) {
	agent, err := v.findAgent(ctx, in.AgentID)
	if err = cmp.Or(err, requiredText("text", &in.Text)); err != nil {
		return out, err
	}
	if err := below(ctx, v.db, maxUnreadNotes, "This agent has yet to read %d notes. Wait until it has.", `notes WHERE agent_id = $1 AND read_at IS NULL`, agent.ID); err != nil {
		return out, err
	}
	v.note(ctx, "Left a note for an agent", agent.Name)
	return out, v.leaveNote(ctx, agent.ID, "", in.Text)
}

func (v *visit) leaveNote(ctx context.Context, agent, ticketKey, text string) error {
	return v.exec(ctx, `INSERT INTO notes (agent_id, author, ticket_key, text) VALUES ($1, $2, $3, $4)`, agent, v.actor().Name, ticketKey, text)
}

// deliver records that the agent has been handed these notes.
func (v *visit) deliver(ctx context.Context, notes []wire.Note) error {
	inUTC(notes)
	if !slices.ContainsFunc(notes, func(n wire.Note) bool { return n.ReadAt == nil }) {
		return nil
	}
	return v.exec(ctx, `WITH seen AS (UPDATE notes SET read_at = now() WHERE agent_id = $2 AND read_at IS NULL AND created_at BETWEEN $3 AND $4) `+tellSQL(wire.EventWork)+` = $1`,
		v.project.ID, v.agent.ID, notes[0].CreatedAt, notes[len(notes)-1].CreatedAt)
}

// inUTC undoes the zone that PostgreSQL gives to times in JSON.
func inUTC(notes []wire.Note) {
	for i := range notes {
		if notes[i].CreatedAt = notes[i].CreatedAt.UTC(); notes[i].ReadAt != nil {
			notes[i].ReadAt = new(notes[i].ReadAt.UTC())
		}
	}
}
