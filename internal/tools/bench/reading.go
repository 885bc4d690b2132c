package main

import "github.com/meshdeck/meshdeck/api/messaging"

// readingWrites times the calls on the person's read position.
func (f *fixture) readingWrites(s *script) []target {
	owner, agent := f.owner, f.newSender(s, "chatty", "acme")
	channel := agent.first.Channel
	toEnd, back := messaging.MarkReadRequest{Channel: channel}, messaging.MarkUnreadRequest{Channel: channel}
	everyone := messaging.MarkUnreadRequest{Channel: "acme/#all"}
	do(s, messaging.Send, agent.Client, messaging.SendRequest{To: everyone.Channel, Text: sentence})
	return []target{
		write(messaging.MarkRead, owner, after(undo(messaging.MarkUnread, owner, back), toEnd)),
		write(messaging.MarkUnread, owner, after(undo(messaging.MarkRead, owner, toEnd), back)),
		write(messaging.Mute, owner, after(
			undo(messaging.Mute, owner, messaging.MuteRequest{Channel: channel}), messaging.MuteRequest{Channel: channel, Muted: true})),
		// Only channels, since the inbox's figures need the conversations to stay unread.
		write(messaging.MarkAllRead, owner, after(
			undo(messaging.MarkUnread, owner, everyone), messaging.MarkAllReadRequest{Only: messaging.AllChannels})),
	}
}
