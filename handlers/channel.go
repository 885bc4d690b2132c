package handlers

import (
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// addressedChannel is the channel that the address names, as a call names it.
func (r *Request) addressedChannel() messaging.ChannelRequest {
	return messaging.ChannelRequest{Channel: r.Param("channel")}
}

// stayOnMembersPage follows an action that the channel's members page shows by itself.
func (r *Request) stayOnMembersPage(toast string) Outcome {
	return Outcome{To: views.Channels.Path(r.Param("channel"), "members"), Toast: toast, Stay: true}
}
