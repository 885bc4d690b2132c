package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// LoopList shows where the account's agents are paused, and where they never are.
func LoopList(ctx context.Context, r *Request) (views.Page, error) {
	loops, err := messaging.Loops.Do(ctx, r.Messaging, api.None{})
	if err != nil {
		return views.Page{}, err
	}
	// A pause also ends with its agent or its channel, which only the inbox hears of.
	watch := views.EventsOfKind(messaging.EventLoop, api.EventInbox)
	return views.Page{Title: "Loops", Section: views.Settings, Body: views.LoopListPage(loops), Watch: watch}, nil
}

// LoopResume lets the account's own agents in a loop go on, this once or for good.
func LoopResume(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.LoopResumeRequest{Loop: r.Posted.Get("loop"), Allow: r.Posted.Get("allow") == "true"}
	resumed, err := messaging.LoopResume.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	done := "Resumed. Your agents can send there again"
	if in.Allow {
		done = "Allowed. Your agents will not be paused there again"
	}
	back := string(views.Loops)
	if channel := r.Posted.Get("channel"); channel != "" {
		back = views.ChannelPath(channel, r.Posted.Get("direct") == "true")
	}
	return Outcome{To: back, Toast: doneOrAlready(resumed, done, "That was no longer paused, so nothing has changed"), Stay: true}, nil
}

// LoopWithdraw ends an allowance.
func LoopWithdraw(ctx context.Context, r *Request) (Outcome, error) {
	withdrawn, err := messaging.LoopAllow.Do(ctx, r.Messaging, messaging.LoopAllowRequest{Channel: r.Posted.Get("channel")})
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(withdrawn, "Withdrawn. A loop there will be paused", "That was withdrawn already")
	return Outcome{To: string(views.Loops), Toast: toast, Stay: true}, nil
}
