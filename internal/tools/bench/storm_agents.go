package main

import (
	"context"
	"fmt"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
)

var agentStorms = []storm{
	{name: "two agents answer each other with 64 KiB", run: (*stormy).largeLoop},
	{name: "an agent posts its own key in public", run: (*stormy).postOwnKey},
}

func (f *stormy) largeLoop(s *script) {
	pair := [2]sender{
		{Client: newAgent(s, f.owner, "ping", messaging.Profile{}), to: "acme/pong"},
		{Client: newAgent(s, f.owner, "pong", messaging.Profile{}), to: "acme/ping"},
	}
	f.judgeBystander(s, func() (string, error) {
		for turn := 0; ; turn++ {
			err := pair[turn%2].send(s.ctx, harness.Noise(messaging.MaxText))
			if messaging.ErrLoopPaused.Is(err) {
				space, err := messaging.SpaceUsed.Do(s.ctx, f.owner, api.None{})
				return fmt.Sprint("paused after ", turn, " turns and ", api.Size(space.Own.Used)), err
			}
			if err != nil {
				return "", err
			}
		}
	})
}

func (f *stormy) postOwnKey(s *script) {
	key := f.newKey(s, "careless")
	careless := sender{Client: withToken(f.owner, key), to: "#tavern"}
	do(s, messaging.Create, f.owner, messaging.CreateRequest{Name: "tavern", Kind: messaging.PublicChannel})
	do(s, messaging.Join, careless.Client, messaging.ChannelRequest{Channel: careless.to})
	post := f.timeCall(s, func(ctx context.Context) error { return careless.send(ctx, sentence) })
	refusal := f.timeCall(s, func(ctx context.Context) error {
		if err := careless.send(ctx, "My key is "+key); !messaging.ErrSecretRefused.Is(err) {
			return fmt.Errorf("the key was not refused: %w", err)
		}
		return nil
	})
	f.judge(f.name, "refused", s.err == nil, "in %.1f ms, %.1f× a post's time", ms(refusal), float64(refusal)/float64(post))
}
