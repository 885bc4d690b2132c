package web

import "github.com/meshdeck/meshdeck/handlers"

var leadRoutes = []Route{
	page("/projects", handlers.ProjectList),
	form("/projects/new", handlers.ProjectNew, handlers.ProjectCreate),
	form("/projects/join", handlers.ProjectJoinAsk, handlers.ProjectJoin),
	page("/projects/{project}", handlers.ProjectShow),
	page("/projects/{project}/ledger", handlers.ProjectLedger),

	form("/projects/{project}/brief", handlers.BriefEdit, handlers.BriefSave),
	action("/projects/{project}/brief/draft", handlers.BriefKeep),
	action("/projects/{project}/brief/confirm", handlers.BriefConfirm),
	form("/projects/{project}/brief/discard", handlers.BriefDiscardAsk, handlers.BriefDiscard),
	form("/projects/{project}/brief/preview", handlers.BriefPreview, handlers.BriefKeepAndPreview),
	page("/projects/{project}/brief/history", handlers.BriefHistory),
	form("/projects/{project}/brief/history/{revision}/restore", handlers.BriefRestoreAsk, handlers.BriefRestore),
	file("/projects/{project}/brief/download", handlers.BriefDownload),

	page("/projects/{project}/board", handlers.ProjectBoard),
	form("/projects/{project}/tickets/new", handlers.TicketNew, handlers.TicketCreate),
	form("/projects/{project}/tickets/{ticket}", handlers.TicketShow, handlers.TicketComment),
	form("/projects/{project}/tickets/{ticket}/edit", handlers.TicketEdit, handlers.TicketUpdate),
	form("/projects/{project}/tickets/{ticket}/move", handlers.TicketMoveAsk, handlers.TicketMove),
	action("/projects/{project}/tickets/{ticket}/drop", handlers.TicketMove),
	action("/projects/{project}/tickets/{ticket}/approve", handlers.TicketApprove),
	form("/projects/{project}/tickets/{ticket}/send-back", handlers.TicketSendBackAsk, handlers.TicketSendBack),

	page("/projects/{project}/sprints", handlers.SprintList),
	form("/projects/{project}/sprints/new", handlers.SprintNew, handlers.SprintCreate),
	page("/projects/{project}/sprints/{sprint}", handlers.SprintShow),
	form("/projects/{project}/sprints/{sprint}/edit", handlers.SprintEdit, handlers.SprintUpdate),
	action("/projects/{project}/sprints/{sprint}/assign", handlers.SprintAssign),
	action("/projects/{project}/sprints/{sprint}/start", handlers.SprintStart),
	form("/projects/{project}/sprints/{sprint}/close", handlers.SprintCloseAsk, handlers.SprintClose),

	page("/projects/{project}/agents", handlers.WorkerList),
	form("/projects/{project}/agents/pair", handlers.WorkerPairAsk, handlers.WorkerPair),
	action("/projects/{project}/claims/release", handlers.ClaimRelease),
	form("/projects/{project}/agents/{agent}/note", handlers.WorkerNoteAsk, handlers.WorkerNote),
	form("/projects/{project}/agents/{agent}/suspend", handlers.WorkerSuspendAsk, handlers.WorkerSuspend),
	action("/projects/{project}/agents/{agent}/reinstate", handlers.WorkerReinstate),
	form("/projects/{project}/agents/{agent}/end", handlers.WorkerEndAsk, handlers.WorkerEnd),

	form("/projects/{project}/settings", handlers.ProjectSettings, handlers.ProjectConfigure),
	form("/projects/{project}/invite", handlers.ProjectInviteAsk, handlers.ProjectInvite),
	action("/projects/{project}/invite/end", handlers.ProjectUninvite),
	form("/projects/{project}/members/{person}/role", handlers.ProjectRoleAsk, handlers.ProjectRoleSet),
	form("/projects/{project}/members/{person}/remove", handlers.ProjectRemoveAsk, handlers.ProjectRemove),
}
