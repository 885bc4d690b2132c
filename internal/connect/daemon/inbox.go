package daemon

import "github.com/meshdeck/meshdeck/internal/connect/aitool"

// inbox decides when a model is nudged. One that ignores its nudges begins no turn after turn for the same message.
type inbox struct {
	// unread says that a message waits which the interrupt policy lets wake the session.
	unread bool
	// reminded says that the model has been told of it in this turn, and woken that a turn has been begun for it.
	reminded, woken bool
}

// nudgeAt reports whether an event's hook is to nudge the model.
func (i *inbox) nudgeAt(event aitool.Event) bool {
	if event.Kind == aitool.Idle || event.Kind == aitool.Opened {
		i.reminded = false
		return event.CanNudge && event.Kind == aitool.Idle && i.wake()
	}
	if !event.CanNudge || !i.unread || i.reminded {
		return false
	}
	i.reminded = true
	return true
}

// wake reports whether a turn is to be begun, and takes it that one then is.
func (i *inbox) wake() bool {
	if !i.unread || i.woken {
		return false
	}
	i.woken, i.reminded = true, true
	return true
}
