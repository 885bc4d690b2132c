// Package demo fills a server with sample data, and runs simulated agents against it.
// Both go through the public APIs, as any agent would. Only the ageing of timestamps uses the database.
package demo

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"

	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/server"
	"github.com/meshdeck/meshdeck/services/identity"
)

// World is the sample accounts and their agents.
type World struct {
	// SignInLink is the path of a one-time link that signs in as Owner.
	SignInLink string

	// clients are keyed by handle, for accounts and agents alike.
	clients   map[string]api.Client
	transport http.RoundTripper
	origin    string
	// project is the id of the project that is kept busy.
	project string
}

// Seed creates the sample data.
func Seed(ctx context.Context, s *server.Server, db *server.Database) (*World, error) {
	w := &World{clients: map[string]api.Client{}, origin: s.Origin, transport: s.Transport()}
	for _, login := range accounts {
		account, err := s.Accounts.Add(ctx, login)
		if err != nil {
			return nil, err
		}
		token, err := s.Accounts.PersonalToken(ctx, account)
		if err == nil && login == Owner {
			w.SignInLink, err = s.Accounts.Link(ctx, account, identity.SignIn)
		}
		if err != nil {
			return nil, err
		}
		w.connect(login, token)
	}
	for _, step := range []func(context.Context) error{w.register, w.converse, w.mingle, w.seedModeration, w.seedProjects} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	// Digesting first leaves the digest nothing to do while the times move.
	return w, cmp.Or(s.Messaging.Digest(ctx), age(ctx, db), ageProjects(ctx, db), s.Messaging.Digest(ctx))
}

func (w *World) connect(handle, token string) {
	w.clients[handle] = api.Client{URL: w.origin, Transport: w.transport, Credential: api.Token(token)}
}

func (w *World) register(ctx context.Context) error {
	for _, r := range cast {
		account, name, _ := strings.Cut(r.handle, "/")
		in := messaging.RegisterRequest{Name: name, Host: r.host, Profile: messaging.Profile{Title: r.title, Description: r.description, Tags: r.tags, Website: r.website}}
		if r.public {
			in.Visibility = messaging.Public
		}
		if r.host == "" {
			in.Kind, in.ProgramSecret, in.Label = messaging.Standing, true, r.keys[0]
		}
		made, err := messaging.Register.Do(ctx, w.clients[account], in)
		if err != nil {
			return err
		}
		w.connect(r.handle, made.Secret)
		for _, label := range r.keys[min(1, len(r.keys)):] {
			if _, err := messaging.Register.Do(ctx, w.clients[account], messaging.RegisterRequest{Attach: r.handle, ProgramSecret: true, Label: label}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *World) say(ctx context.Context, from, to, text string) (messaging.Sent, error) {
	return messaging.Send.Do(ctx, w.clients[from], messaging.SendRequest{To: to, Text: text})
}

func numbered(text string, n int) string { return strings.ReplaceAll(text, "#", strconv.Itoa(n)) }

// converse gives the busiest pair a long history, and the others a short one that is spread through it.
func (w *World) converse(ctx context.Context) error {
	for round := range rounds {
		talk := []exchange{routine[round%len(routine)]}
		if i := round % 32; i < len(exchanges) {
			talk = append(talk, exchanges[i])
		}
		for _, e := range talk {
			if _, err := w.say(ctx, e.from, e.to, numbered(e.ask, 400+round)); err != nil {
				return err
			}
			if _, err := messaging.Read.Do(ctx, w.clients[e.to], messaging.ReadRequest{Ack: true}); err != nil {
				return err
			}
			if _, err := w.say(ctx, e.to, e.from, numbered(e.answer, 400+round)); err != nil {
				return err
			}
		}
	}
	return nil
}

// mingle adds a private channel with a partner in it, a guest, and a key that has been ended.
func (w *World) mingle(ctx context.Context) error {
	var failure error
	step := func(_ any, err error) { failure = cmp.Or(failure, err) }
	owner, room := w.clients[Owner], messaging.ChannelRequest{Channel: Owner + "/#launch"}
	step(messaging.Create.Do(ctx, owner, messaging.CreateRequest{Name: "launch", Description: "Planning checkout v2 with Globex."}))
	step(messaging.Invite.Do(ctx, owner, messaging.InviteRequest{ChannelRequest: room, Participant: "globex"}))
	for _, member := range []string{"globex/integrator", "acme/deployer", "acme/checkout-refactor"} {
		step(messaging.Join.Do(ctx, w.clients[member], room))
	}
	step(w.say(ctx, Owner, room.Channel, "We go live on Thursday. Please say **here** if anything is not ready."))
	step(w.say(ctx, "globex/integrator", room.Channel, "@acme/checkout-refactor will `tax.Total` keep its signature?"))
	step(w.say(ctx, "acme/checkout-refactor", room.Channel, "It will:\n\n```go\nfunc Total(lines []Line) Money\n```"))
	step(messaging.ProfileSet.Do(ctx, owner, messaging.ProfileSetRequest{Participant: "acme/support", Admits: api.Set(messaging.AdmitsEveryone)}))
	step(messaging.GuestSend.Do(ctx, owner, messaging.GuestRequest{To: "acme/support", Text: "Do you have a sandbox that needs no card?"}))
	step(w.say(ctx, "acme/reviewer", "acme/docs-writer", "The refund endpoint has a new field. Could you document it?"))
	step(messaging.Register.Do(ctx, owner, messaging.RegisterRequest{Attach: "acme/support", ProgramSecret: true, Label: "pasted into a ticket"}))
	step(messaging.End.Do(ctx, owner, messaging.EndRequest{Participant: "acme/support", Listener: api.Set("l2")}))
	return failure
}

// age stretches the second that seeding took over several days, keeping its order, since no API sets a time.
func age(ctx context.Context, db *server.Database) error {
	var first time.Time
	if err := db.Messaging.QueryRow(ctx, `SELECT min(at) FROM messages`).Scan(&first); err != nil {
		return err
	}
	batch := &pgx.Batch{}
	for _, target := range append([]string{
		"messages.at", "channels.last_at", "readers.last_at", "participants.last_read", "participants.last_send",
		"listeners.last_call", "audit.at",
	}, moderationTimes...) {
		table, column, _ := strings.Cut(target, ".")
		// Cubing crowds events towards the present, as real ones are.
		batch.Queue(fmt.Sprintf(`UPDATE %s SET %s = now() - $1::interval * (extract(epoch FROM now() - %[2]s) / extract(epoch FROM now() - $2::timestamptz)) ^ 3`,
			table, column), history, first)
	}
	batch.Queue(`UPDATE participants SET created_at = created_at - $1::interval * CASE kind WHEN 'session' THEN 1.1 ELSE 8 END`, history)
	batch.Queue(`UPDATE listeners l SET created_at = p.created_at + (l.number - 1) * $1::interval * 5, last_call = greatest(last_call, CASE number WHEN 1 THEN last_send END)
		FROM participants p WHERE p.id = l.participant_id`, history)
	batch.Queue(`UPDATE listeners SET created_at = now() - $1::interval * 7, last_call = now() - $1::interval * 5 WHERE label = ANY ($2)`, history, unusedKeys)
	// What was derived from the old times is derived again.
	batch.Queue(`TRUNCATE undigested, search_blocks, search_texts, activity`)
	batch.Queue(`INSERT INTO undigested (channel_id, seq) SELECT channel_id, seq FROM messages ORDER BY at`)
	return postgres.Retry(func() error { return db.Messaging.SendBatch(ctx, batch).Close() })
}
