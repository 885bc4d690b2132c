package api

// Effect is part of the answer to any write that may find its work already done.
type Effect struct {
	// Unchanged is the negative so that a service which does not say reads as having done what was asked.
	Unchanged bool `json:"unchanged,omitempty" jsonschema:"True if it was so already, and this call changed nothing."`
}

// ChangedNothing reports whether an answer embeds an Effect that says so.
func ChangedNothing(answer any) bool {
	embeds, ok := answer.(interface{ effect() Effect })
	return ok && embeds.effect().Unchanged
}

func (e Effect) effect() Effect { return e }
