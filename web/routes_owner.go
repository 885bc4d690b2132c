package web

import "github.com/meshdeck/meshdeck/handlers"

var ownerRoutes = []Route{
	page("/me", handlers.OverviewOrRest),
	page("/me/connect", handlers.Connect),
	page("/me/search", handlers.Search),
	page("/me/jump", handlers.Palette),

	page("/me/agents", handlers.AgentList),
	form("/me/agents/new", handlers.AgentNew, handlers.AgentCreate),
	form("/me/agents/stop", handlers.AgentsStopAsk, handlers.AgentsStop),
	form("/me/agents/start", handlers.AgentsStartAsk, handlers.AgentsStart),
	page("/me/agents/{agent}", handlers.AgentShow),
	form("/me/agents/{agent}/edit", handlers.AgentEdit, handlers.AgentUpdate),
	form("/me/agents/{agent}/end", handlers.AgentEndAsk, handlers.AgentEnd),

	page("/me/keys", handlers.KeyList),
	file("/me/keys.csv", handlers.KeysCSV),
	form("/me/keys/end", handlers.KeysEndAsk, handlers.KeysEnd),
	form("/me/agents/{agent}/keys/new", handlers.KeyNew, handlers.KeyCreate),
	form("/me/agents/{agent}/keys/{key}/end", handlers.KeyEndAsk, handlers.KeyEnd),
	form("/me/agents/{agent}/keys/{key}/rotate", handlers.KeyRotation, handlers.KeyRotate),

	page("/me/messages", handlers.MessageList),
	form("/me/messages/new", handlers.MessageNew, handlers.MessageSend),
	form("/me/messages/{channel}", handlers.MessageList, handlers.MessageSend),
	form("/me/messages/{channel}/block", handlers.BlockAsk, handlers.Block),
	file("/me/messages/{channel}/export.md", handlers.ConversationMarkdown),
	file("/me/messages/{channel}/export.csv", handlers.ConversationCSV),

	page("/me/channels", handlers.ChannelList),
	form("/me/channels/new", handlers.ChannelNew, handlers.ChannelCreate),
	form("/me/channels/join", handlers.ChannelJoinAsk, handlers.ChannelJoin),
	form("/me/channels/{channel}", handlers.ChannelList, handlers.MessageSend),
	page("/me/channels/{channel}/members", handlers.ChannelMembers),
	form("/me/channels/{channel}/edit", handlers.ChannelEdit, handlers.ChannelUpdate),
	form("/me/channels/{channel}/invite", handlers.ChannelInviteAsk, handlers.ChannelInvite),
	action("/me/channels/{channel}/withdraw", handlers.InvitationWithdraw),
	action("/me/channels/{channel}/decline", handlers.InvitationDecline),
	action("/me/channels/{channel}/members/{member}/role", handlers.MemberRoleSet),
	form("/me/channels/{channel}/members/{member}/leave", handlers.MemberLeaveAsk, handlers.MemberLeave),
	page("/me/directory", handlers.Directory),

	page("/me/activity", handlers.AuditLog),
	file("/me/activity.csv", handlers.AuditCSV),

	page("/me/settings", handlers.Settings),
	action("/me/settings/policy", handlers.PolicySet),
	action("/me/settings/choice", handlers.ChoiceSet),
	action("/me/settings/unblock", handlers.Unblock),
	form("/me/settings/handle", handlers.HandleEdit, handlers.HandleSet),
	form("/me/settings/answered-by", handlers.AnsweredByEdit, handlers.AnsweredBySet),
	form("/me/settings/password", handlers.PasswordEdit, handlers.PasswordSet),
	form("/me/settings/zone", handlers.ZoneEdit, handlers.ZoneSet),
	form("/me/settings/token", handlers.TokenNew, handlers.TokenCreate),
	form("/me/settings/revoke/{grant}", handlers.RevokeAsk, handlers.Revoke),
	file("/me/export.json", handlers.AccountJSON),
}
