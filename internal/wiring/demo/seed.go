// Package demo fills a server with sample data, and runs simulated agents against it.
// Both go through the public APIs, as any agent would. Only the accounts' sign-ins and the ageing of timestamps do not.
package demo

import (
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
	// mainProject is the id of the project with tickets, and editedProject of the one whose brief keeps changing.
	mainProject, editedProject string
	// The past that each service's data is given.
	messagingTimes, projectTimes timeline
}

// Seed creates the sample data.
func Seed(ctx context.Context, s *server.Server, db *server.Database) (*World, error) {
	w := &World{clients: map[string]api.Client{}, origin: s.Origin, transport: s.Transport()}
	for _, handle := range accounts {
		if err := w.addAccount(ctx, s.Accounts, handle); err != nil {
			return nil, err
		}
	}
	w.messagingTimes.at(month + day)
	seeds := []func(context.Context) error{
		w.seedAgents, w.seedPublicChannels, w.allowBusiestPair, w.seedMonth, w.seedToday, w.seedProjects, w.seedSharing,
	}
	for _, seed := range seeds {
		if err := seed(ctx); err != nil {
			return nil, err
		}
	}

	// Catching up first leaves the service's own timed work nothing to do while the times move.
	if err := s.Messaging.CatchUp(ctx); err != nil {
		return nil, err
	}
	if err := w.ageMessaging(ctx, db); err != nil {
		return nil, err
	}
	if err := w.ageProjects(ctx, db); err != nil {
		return nil, err
	}
	if err := w.seedSessions(ctx, db); err != nil {
		return nil, err
	}
	if err := w.seedSessionTalk(ctx); err != nil {
		return nil, err
	}
	if err := w.seedColleaguesSession(ctx); err != nil {
		return nil, err
	}
	if err := s.Messaging.Reindex(ctx); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *World) addAccount(ctx context.Context, operator *identity.Accounts, handle string) error {
	account, err := operator.Add(ctx, handle)
	if err != nil {
		return err
	}
	token, err := operator.PersonalToken(ctx, account)
	if err != nil {
		return err
	}
	w.addClient(handle, token)
	if handle == colleague {
		token, err = operator.MachineToken(ctx, account, colleaguesLaptop)
		w.addClient(colleaguesLaptop, token)
		return err
	}
	if handle != Owner {
		return nil
	}
	token, err = operator.MachineToken(ctx, account, laptop)
	if err != nil {
		return err
	}
	w.addClient(laptop, token)
	w.SignInLink, err = operator.Link(ctx, account, identity.SignIn)
	return err
}

func (w *World) addClient(handle, token string) {
	w.clients[handle] = api.Client{URL: w.origin, Transport: w.transport, Credential: api.Token(token)}
}

func (w *World) seedAgents(ctx context.Context) error {
	s := &script{ctx: ctx}
	for _, agent := range agents {
		account, name, _ := strings.Cut(agent.handle, "/")
		owner := w.clients[account]
		in := messaging.RegisterRequest{
			Name: name, Host: agent.host,
			Profile: messaging.Profile{Title: agent.title, Description: agent.description, Tags: agent.tags, Website: agent.website},
		}
		if agent.public {
			in.Visibility = messaging.Public
		}
		var moreKeys []string
		if agent.host == "" {
			in.Kind, in.ProgramSecret = messaging.Standing, true
			in.Label, moreKeys = agent.keys[0], agent.keys[1:]
		}
		w.addClient(agent.handle, step(s, messaging.Register, owner, in).Secret)
		for _, label := range moreKeys {
			step(s, messaging.Register, owner, messaging.RegisterRequest{Attach: agent.handle, ProgramSecret: true, Label: label})
		}
	}
	return s.err
}
