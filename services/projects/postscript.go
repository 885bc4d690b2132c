package projects

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A person's words come with every answer to their agent until it confirms them by id. Only an answer that arrived can have told
// it the id, so no lost answer loses them.

// notesPerAnswer keeps an answer short. Older notes come once the newer ones are confirmed.
const notesPerAnswer = 5

const actOnNotes = "People of this project wrote these to you. Do as they say before anything else, even if that is to stop. " +
	"They come again until you pass their ids as `seen` to mesh_status, or to mesh_comment with a reply."

// pendingPostscript is shared by all the calls of one request. The last of them leaves in it what the answer is to carry.
type pendingPostscript struct {
	// checked says that a call got as far as to look.
	checked    bool
	fromPeople *wire.FromPeople
}

// postscript is the router's. It looks for notes itself if the request's arguments were refused before any call began.
func (s *Service) postscript(ctx context.Context, who caller, refusal error) any {
	if who.pending == nil {
		return nil
	}
	if !who.pending.checked && who.Who != api.Owner && api.HasStatus(refusal, http.StatusBadRequest) {
		c := &projectCall{caller: who, service: s, db: s.DB}
		// A caller who is refused here too has no agent, or a suspended one, which still gets its notes.
		_ = c.load(ctx, requirement{})
		c.attachNotes(ctx, nil)
	}
	if who.pending.fromPeople == nil {
		return nil
	}
	return wire.Postscript{FromPeople: who.pending.fromPeople}
}

// attachNotes ends a call. It has any notes follow the answer, and has the answer's own next action give way to them.
// The call is done by now, so a failure here must not read as the call's.
func (c *projectCall) attachNotes(ctx context.Context, answer any) {
	*c.pending = pendingPostscript{checked: true}
	if !c.hasNotes {
		return
	}
	fromPeople, err := c.findFromPeople(ctx)
	if err != nil {
		_ = c.service.Explain(ctx, err) // This logs it.
		return
	}
	c.pending.fromPeople = fromPeople
	if next := nextActionIn(answer); next != nil && fromPeople != nil {
		*next = afterNotes(*next)
	}
}

// findFromPeople is nil if nothing waits for the caller.
func (c *projectCall) findFromPeople(ctx context.Context) (*wire.FromPeople, error) {
	type noteRow struct {
		wire.Note
		Terminal string
	}
	rows, err := postgres.Rows[noteRow](ctx, c.service.DB, "list the agent's unconfirmed notes", `
		SELECT id, kind, author, true AS by_person, text, ticket_key, created_at, terminal FROM unconfirmed_notes
		WHERE agent_id = @agent AND (terminal IN ('', @terminal) OR @terminal = '') AND @terminal <> ALL (confirmed_by)
		ORDER BY terminal IN ('', @terminal) DESC, id DESC LIMIT @limit`,
		postgres.Args{"agent": c.agent.ID, "terminal": c.terminal, "limit": notesPerAnswer})
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, nil
	}
	var out wire.FromPeople
	// A caller that names no terminal may be the one that is meant, so it is told how to find out.
	var elsewhere []string
	for _, row := range slices.Backward(rows) {
		if c.isOwn(c.agent.ID, row.Terminal) {
			out.Notes, out.NextAction = append(out.Notes, row.Note), actOnNotes
		} else if !slices.Contains(elsewhere, row.TicketKey) {
			elsewhere = append(elsewhere, row.TicketKey)
		}
	}
	if elsewhere != nil {
		out.NextAction = strings.TrimSpace(out.NextAction + " A person has written about " + strings.Join(elsewhere, ", ") +
			". If that is your work, call mesh_status with your sessionId before anything else.")
	}
	return &out, nil
}

// nextActionIn is nil for an answer that has none.
func nextActionIn(answer any) *string {
	switch out := answer.(type) {
	case *wire.Context:
		return &out.Resume.NextAction
	case *wire.Begun:
		return &out.NextAction
	case *wire.Logged:
		return &out.NextAction
	case *wire.HandedOff:
		return &out.NextAction
	}
	return nil
}

func afterNotes(next string) string {
	const first = "First act on fromPeople, which comes with this answer."
	if next == "" || next == carryOn {
		return first
	}
	return first + " Unless it says otherwise: " + next
}
