// Package demo fills a server with sample data, and runs simulated agents against it.
// Both go through the public APIs, as any agent would. Only the ageing of timestamps uses the database.
package demo

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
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
	// talk is the messaging service's past, and work the project service's.
	talk, work timeline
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
	w.talk.at(month + day)
	for _, step := range []func(context.Context) error{w.register, w.openHalls, w.seedMonth, w.seedToday, w.seedProjects} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	// Digesting first leaves the digest nothing to do while the times move.
	return w, cmp.Or(s.Messaging.Digest(ctx), w.age(ctx, db), s.Messaging.Digest(ctx))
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
