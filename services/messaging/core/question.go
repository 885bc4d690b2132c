package core

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A question is a message whose choices are put to a person. Triggers settle its item in their inbox.

const noteNotAsked = "No person was asked: this went as an ordinary message that shows its choices. " +
	"To ask your own person, leave out `to` and `channel`."

// questionLimits bound the questions that wait for one person: from one source, and from all sources of its sort.
// A source is one of the person's own agents or sessions, or another account.
type questionLimits struct{ FromSource, FromAll int }

var (
	knownLimits    = questionLimits{FromSource: 20, FromAll: 500}
	strangerLimits = questionLimits{FromSource: 3, FromAll: 30}
)

func checkChoices(choices []string) error {
	if len(choices) > wire.MaxChoices {
		return api.Invalid("choices", "There may be %d choices at most, and this has %d.", wire.MaxChoices, len(choices))
	}
	for i := range choices {
		if check.Line("choices", &choices[i], wire.MaxChoice) != nil {
			return api.Invalid("choices", "Choice %d is longer than %d characters. Put the details in `text`.", i+1, wire.MaxChoice)
		}
		if choices[i] == "" {
			return api.Invalid("choices", "Choice %d is empty.", i+1)
		}
		if slices.ContainsFunc(choices[:i], func(earlier string) bool { return strings.EqualFold(earlier, choices[i]) }) {
			return api.Invalid("choices", "The choice %q is there twice.", choices[i])
		}
	}
	return nil
}

// person is the account of the person that p works for in this call. For a team's session that is not the agent's owner.
func (p Participant) person() string { return cmp.Or(p.Listener.Holder, p.Account) }

// findOwnPerson finds the recipient of a message to wire.MyPerson. No agent answers in their place.
func findOwnPerson(ctx context.Context, db postgres.DB, sender Participant) (recipient, error) {
	if sender.Kind == wire.Guest {
		return recipient{}, api.Invalid("to", "A guest has no person to ask. Send to your conversation's `channel`.")
	}
	person, err := findOwner(ctx, db, sender.person())
	if err != nil {
		return recipient{}, err
	}
	to, err := lookUpRecipient(ctx, db, sender, person.ID)
	if err != nil {
		return recipient{}, err
	}
	to.Known = true
	return to, nil
}

// postQuestion stores a question and puts it in a person's inbox. It needs a transaction.
func postQuestion(ctx context.Context, tx postgres.DB, draft Draft, person string) (wire.Sent, error) {
	draft.Question = true
	out, err := Post(ctx, tx, draft)
	if err != nil {
		return wire.Sent{}, err
	}
	stranger, err := admitQuestion(ctx, tx, draft.Sender, person)
	if err != nil {
		return wire.Sent{}, err
	}
	// The asker may have ended, or been blocked, since it was admitted. Post holds its row, and admitQuestion the person's turn.
	err = postgres.Exec(ctx, tx, "put a question in an inbox", `
		SELECT inbox_raise(@person, 'question', @message, @channel, true, @stranger) FROM participants p
		WHERE id = @asker AND ended_at IS NULL
			AND NOT EXISTS (SELECT FROM blocks WHERE account_id = @person AND blocked_id = p.account_id)`,
		postgres.Args{
			"person": person, "message": out.Message.ID, "channel": draft.Channel, "stranger": stranger, "asker": draft.Sender.ID,
		})
	if err != nil {
		return wire.Sent{}, err
	}
	out.Delivery.Asked = true
	return out, nil
}

// admitQuestion refuses a question past the limits, and says whether its asker is a stranger to the person.
func admitQuestion(ctx context.Context, tx postgres.DB, asker Participant, person string) (stranger bool, err error) {
	stranger, err = postgres.Value[bool](ctx, tx, "wait for other questions", `
		SELECT stranger FROM is_stranger(@asker, @person) WHERE take_turn('questions ' || @person)`,
		postgres.Args{"asker": asker.ID, "person": person})
	if err != nil {
		return false, err
	}
	waiting, err := postgres.Row[questionLimits](ctx, tx, "count a person's questions", `
		SELECT count(*) FILTER (WHERE asker = @asker OR asker_account = @asker_account AND asker_account <> @person) AS from_source,
			count(*) AS from_all
		FROM questions_for(@person) WHERE state <> 'done' AND stranger = @stranger`,
		postgres.Args{"asker": asker.ID, "asker_account": asker.Account, "person": person, "stranger": stranger})
	if err != nil {
		return false, err
	}
	limits := knownLimits
	if stranger {
		limits = strangerLimits
	}
	const advice = "Wait for an answer, or send this without `choices`."
	switch {
	case waiting.FromSource >= limits.FromSource:
		return false, wire.ErrTooManyQuestions.New("%d of your questions already wait for this person. %s", limits.FromSource, advice)
	case waiting.FromAll >= limits.FromAll:
		return false, wire.ErrTooManyQuestions.New("Too many questions already wait for this person. %s", advice)
	}
	return stranger, nil
}

// findAnswered returns the id of the question that a person's message answers, or "". The channel must be locked.
// Parent is the message that it replies to, if it names one.
func findAnswered(ctx context.Context, tx postgres.DB, draft Draft, parent wire.Message) (string, error) {
	switch {
	case parent.ID == "":
		return findOnlyQuestion(ctx, tx, draft)
	case !parent.Question || parent.SenderID == draft.Sender.ID:
		return "", nil
	case parent.Answer != nil:
		return "", wire.ErrAlreadyAnswered.New("This question has been answered already: “%s”", parent.Answer.Text)
	}
	return parent.ID, nil
}

// findOnlyQuestion finds the one question that waits in a channel. It must be the newest message, or the words may be about another.
func findOnlyQuestion(ctx context.Context, tx postgres.DB, draft Draft) (string, error) {
	return postgres.Value[string](ctx, tx, "look for a waiting question", `
		SELECT CASE WHEN count(*) = 1 AND bool_and(c.last_seq = (SELECT seq FROM messages WHERE id = item.subject))
			THEN min(item.subject) ELSE '' END
		FROM inbox_items item JOIN channels c ON c.id = @channel
		WHERE item.scope = @channel AND item.account_id = @person AND item.kind = 'question' AND item.state <> 'done'`,
		postgres.Args{"channel": draft.Channel, "person": draft.Sender.Account})
}

// postAnswer stores a person's message as the answer to a question.
func postAnswer(ctx context.Context, tx postgres.DB, draft Draft, question string) (wire.Sent, error) {
	draft.ReplyTo = question
	out, err := Post(ctx, tx, draft)
	if err != nil {
		return wire.Sent{}, err
	}
	err = postgres.Exec(ctx, tx, "note a question's answer", `
		UPDATE messages SET answer = @answer WHERE id = @question`,
		postgres.Args{"answer": out.Message.ID, "question": question})
	if err != nil {
		return wire.Sent{}, err
	}
	return out, nil
}

// awaitAnswer waits until the person has written after a question, whatever others say meanwhile. It returns the answer, if there is one.
func (s *Service) awaitAnswer(
	ctx context.Context, c Caller, asker Participant, question wire.Receipt, wait time.Duration,
) (*wire.Answer, error) {
	look := func() (bool, error) {
		return postgres.Value[bool](ctx, s.db, "look for a person's reply", `
			SELECT deleted_by IS NOT NULL OR owner_seq > @seq OR kind = 'direct' AND EXISTS (
				SELECT FROM messages WHERE channel_id = @channel AND seq > @seq AND sender_id <> @asker)
			FROM channels WHERE id = @channel`,
			postgres.Args{"channel": question.Channel, "seq": question.Seq, "asker": asker.ID})
	}
	recheck := func() error { return s.mustStillAct(ctx, c, asker) }
	_, err := s.Await(ctx, Wait{Participant: asker, Timeout: wait, Look: look, Recheck: recheck})
	if err != nil {
		return nil, err
	}
	if err := mustNotBeDeleted(ctx, s.db, question.Channel); err != nil {
		return nil, err
	}
	asked, err := FindMessage(ctx, s.db, "message", question.Channel, question.ID)
	if err != nil {
		return nil, err
	}
	return asked.Answer, nil
}
