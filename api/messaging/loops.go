package messaging

import (
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

// Calls on loops. They are the owner's alone, so that no model can lift its own pause.
var (
	Loops = ours[api.None, LoopList]("loops",
		"Lists the loops in which the account's agents are paused, and where they are allowed to talk without end.")
	LoopResume = ours[LoopResumeRequest, api.Effect]("loop_resume",
		"Lets the account's own agents in a paused loop send again. Another account's wait for their own owner.")
	LoopAllow = ours[LoopAllowRequest, api.Effect]("loop_allow",
		"Has the account's own agents never paused in one conversation or channel, or withdraws that.")
)

// ErrLoopPaused refuses an agent's message where it has been in a loop.
var ErrLoopPaused = api.Code{Name: "loop_paused", Status: http.StatusConflict}

// A loop is about LoopTurns turns within LoopWindow, with no person taking part.
const (
	LoopTurns  = 100
	LoopWindow = 10 * time.Minute
)

// An account's allowances, and the paused loops in a list, are bounded.
const (
	MaxAllowances  = 500
	MaxLoopsListed = 200
)

// LoopList has the newest first.
type LoopList struct {
	Paused  []Loop          `json:"paused"`
	Allowed []LoopAllowance `json:"allowed"`
}

// LoopPlace is a conversation, or a channel and its mark.
type LoopPlace struct {
	Channel string `json:"channel"`
	Direct  bool   `json:"direct,omitempty"`
	Mark    string `json:"mark,omitempty"`
}

// Loop is an exchange that was paused. The place of a ring is one of its conversations.
type Loop struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	LoopPlace
	// Paused are the handles of the account's own that wait, and Others those of whom they talked to.
	Paused []string `json:"paused"`
	Others []string `json:"others"`
}

// LoopAllowance is a place where the account's agents are never paused.
type LoopAllowance struct {
	LoopPlace
	At time.Time `json:"at"`
	// Between are the handles of a conversation's two sides.
	Between []string `json:"between,omitempty"`
}

// LoopStanding says who is paused in a conversation or a channel.
type LoopStanding struct {
	// PausedLoop is the id of the loop in which one of the account's own is paused here.
	PausedLoop string `json:"paused_loop,omitempty"`
	// OthersPaused says that a conversation's other side waits for its own owner.
	OthersPaused bool `json:"others_paused,omitempty"`
}

// LoopResumeRequest names a loop.
type LoopResumeRequest struct {
	Loop  string `json:"loop" jsonschema:"The loop's id, which is the subject of its inbox item."`
	Allow bool   `json:"allow,omitempty" jsonschema:"Also never pause them again where they were paused."`
}

// LoopAllowRequest gives or withdraws an allowance.
type LoopAllowRequest struct {
	Channel string `json:"channel" jsonschema:"A conversation's id, or a channel's id or mark."`
	Allowed bool   `json:"allowed" jsonschema:"True also resumes your agents that are paused there. False withdraws the allowance."`
}

// EventLoop says that a pause or an allowance has begun or ended in the channel that its id names.
const EventLoop = "loop"
