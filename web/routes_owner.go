package web

import (
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/handlers"
)

var ownerRoutes = []Route{
	page("/me", handlers.Overview),
	page("/me/map", handlers.Map).
		needs(messaging.Traffic.Spec),
	page("/me/connect", handlers.Connect),
	page("/me/search", handlers.Search),
	page("/me/jump", handlers.Palette),

	page("/me/inbox", handlers.InboxList).
		needs(messaging.InboxList.Spec),
	page("/me/inbox/keys", handlers.InboxShortcuts).
		needs(messaging.InboxList.Spec),
	form("/me/inbox/{item}", handlers.InboxList, handlers.InboxAnswer).
		needs(messaging.InboxList.Spec),

	page("/me/agents", handlers.AgentList).
		needsInFull(messaging.Participants.Spec).onlyWith("show=unattended"),
	form("/me/agents/new", handlers.AgentCreateForm, handlers.AgentCreate),
	form("/me/agents/stop", handlers.AgentStopForm, handlers.AgentStop).
		needs(messaging.AgentStop.Spec),
	form("/me/agents/start", handlers.AgentStartForm, handlers.AgentStart).
		needs(messaging.AgentStart.Spec),
	page("/me/agents/shared", handlers.AgentSharedList).
		needs(messaging.SharedAgents.Spec),
	page("/me/agents/{agent}", handlers.AgentShow),
	form("/me/agents/{agent}/share", handlers.AgentShareForm, handlers.AgentShare).
		needs(messaging.SharedAgents.Spec),
	form("/me/agents/{agent}/edit", handlers.AgentEditForm, handlers.AgentEdit),
	form("/me/agents/{agent}/budget", handlers.AgentBudgetForm, handlers.AgentBudget).
		needs(messaging.BudgetSet.Spec),
	form("/me/agents/{agent}/end", handlers.AgentEndForm, handlers.AgentEnd),

	page("/me/keys", handlers.KeyList).
		needsInFull(messaging.Keys.Spec).onlyWith("show=ended"),
	file("/me/keys.csv", handlers.KeyExport),
	form("/me/keys/end", handlers.KeyBulkEndForm, handlers.KeyBulkEnd),
	form("/me/agents/{agent}/keys/new", handlers.KeyCreateForm, handlers.KeyCreate),
	form("/me/agents/{agent}/keys/{key}/end", handlers.KeyEndForm, handlers.KeyEnd),
	form("/me/agents/{agent}/keys/{key}/rotate", handlers.KeyRotateForm, handlers.KeyRotate),

	page("/me/messages", handlers.ConversationList).
		needs(messaging.MarkRead.Spec).onlyWith("show=for-you"),
	form("/me/messages/new", handlers.MessageSendForm, handlers.MessageSend).
		needs(messaging.Send.Spec),
	form("/me/messages/{channel}", handlers.ConversationList, handlers.MessageSendInChannel),
	form("/me/messages/{channel}/block", handlers.ConversationBlockForm, handlers.ConversationBlock).
		needs(messaging.Block.Spec),
	action("/me/messages/{channel}/answer", handlers.MessageAnswer),
	action("/me/messages/{channel}/take-over", handlers.ConversationTakeOver).
		needs(messaging.TakeOver.Spec),
	action("/me/messages/{channel}/hand-back", handlers.ConversationHandBack).
		needs(messaging.HandBack.Spec),
	action("/me/messages/read", handlers.ReadingMarkAllRead).
		needs(messaging.MarkAllRead.Spec),
	action("/me/messages/{channel}/read", handlers.ReadingMarkRead).
		needs(messaging.MarkRead.Spec),
	action("/me/messages/{channel}/unread", handlers.ReadingMarkUnread).
		needs(messaging.MarkUnread.Spec),
	action("/me/messages/{channel}/mute", handlers.ReadingMute).
		needs(messaging.Mute.Spec),
	file("/me/messages/{channel}/export.md", handlers.ConversationExportMarkdown),
	file("/me/messages/{channel}/export.csv", handlers.ConversationExportCSV),

	page("/me/channels", handlers.ChannelList),
	form("/me/channels/new", handlers.ChannelCreateForm, handlers.ChannelCreate),
	form("/me/channels/join", handlers.ChannelJoinForm, handlers.ChannelJoin).
		needs(messaging.Join.Spec),
	form("/me/channels/{channel}", handlers.ChannelList, handlers.MessageSendInChannel),
	action("/me/channels/read", handlers.ReadingMarkAllRead).
		needs(messaging.MarkAllRead.Spec),
	action("/me/channels/{channel}/read", handlers.ReadingMarkRead).
		needs(messaging.MarkRead.Spec),
	action("/me/channels/{channel}/unread", handlers.ReadingMarkUnread).
		needs(messaging.MarkUnread.Spec),
	action("/me/channels/{channel}/mute", handlers.ReadingMute).
		needs(messaging.Mute.Spec),
	page("/me/channels/{channel}/members", handlers.ChannelMemberList),
	form("/me/channels/{channel}/edit", handlers.ChannelEditForm, handlers.ChannelEdit),
	form("/me/channels/{channel}/invite", handlers.ChannelInviteForm, handlers.ChannelInvite).
		needs(messaging.Invite.Spec),
	action("/me/channels/{channel}/withdraw", handlers.ChannelInviteWithdraw),
	action("/me/channels/{channel}/decline", handlers.ChannelInviteDecline),
	// Without the members call the other holders of a role are unknown, and would be dropped.
	action("/me/channels/{channel}/members/{member}/role", handlers.ChannelMemberSetRole).
		needsAsOwner(messaging.RoleSet.Spec),
	form("/me/channels/{channel}/members/{member}/leave", handlers.ChannelMemberRemoveForm, handlers.ChannelMemberRemove).
		needs(messaging.Leave.Spec),
	page("/me/directory", handlers.Directory),

	page("/me/activity", handlers.AuditList),
	file("/me/activity.csv", handlers.AuditExport),

	page("/me/settings/space", handlers.SettingsSpace).
		needs(messaging.SpaceUsed.Spec),
	page("/me/settings", handlers.Settings).
		needs(messaging.PolicyPreview.Spec).onlyWith("preview"),
	action("/me/settings/policy", handlers.SettingsSetPolicy),
	action("/me/settings/choice", handlers.SettingsSetChoice),
	action("/me/settings/unblock", handlers.SettingsUnblock),
	form("/me/settings/handle", handlers.SettingsSetHandleForm, handlers.SettingsSetHandle),
	form("/me/settings/answered-by", handlers.SettingsSetAnsweredByForm, handlers.SettingsSetAnsweredBy),
	form("/me/settings/password", handlers.SettingsSetPasswordForm, handlers.SettingsSetPassword).
		needs(identity.PasswordSet.Spec),
	form("/me/settings/zone", handlers.SettingsSetZoneForm, handlers.SettingsSetZone),
	form("/me/settings/token", handlers.GrantCreateTokenForm, handlers.GrantCreateToken).
		needs(identity.TokenCreate.Spec),
	form("/me/settings/revoke/{grant}", handlers.GrantRevokeForm, handlers.GrantRevoke).
		needs(identity.Revoke.Spec),
	file("/me/export.json", handlers.SettingsExport),
}
