package web

import (
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/views"
)

var moderatorRoutes = []Route{
	page("/me/moderation", handlers.CaseList),
	page("/me/moderation/keys", handlers.CaseKeys),
	page("/me/moderation/{case}", handlers.CaseList),
	action("/me/moderation/{case}/state", handlers.CaseSetState),
	action("/me/moderation/{case}/take", handlers.CaseTake),
	deskForm("/me/moderation/{case}/note", handlers.CaseNoteAsk, handlers.CaseNote),
	deskForm("/me/moderation/{case}/remove", handlers.RemoveAsk, handlers.Remove),
	deskForm("/me/moderation/{appeal}/answer", handlers.AppealAnswerAsk, handlers.AppealAnswer),

	bulk(views.BulkDismiss),
	bulk(views.TheMessage),
	bulk(views.TheAccount),
	bulk(views.Both),

	form("/me/moderation/in/{channel}/{seq}/report", handlers.MessageReportAsk, handlers.MessageReport),
	deskForm("/me/moderation/in/{channel}/{seq}/remove", handlers.RemoveAsk, handlers.Remove),
	page("/me/moderation/in/{channel}/{seq}/recent", handlers.FloodShow),

	page("/me/moderation/removals", handlers.RemovalList),
	deskForm("/me/moderation/removals/{removal}/change", handlers.RemoveAsk, handlers.Remove),
	deskForm("/me/moderation/removals/{removal}/lift", handlers.RemovalLiftAsk, handlers.RemovalLift),

	page("/me/moderation/decisions", handlers.DecisionList),
	file("/me/moderation/decisions.csv", handlers.DecisionExport),

	form("/me/moderation/reasons", handlers.ReasonList, handlers.ReasonAdd),
	action("/me/moderation/reasons/drop", handlers.ReasonDrop),

	page("/me/removals", handlers.OwnRemovalList),
	form("/me/removals/{removal}/appeal", handlers.AppealAsk, handlers.AppealSend),
}

// deskForm is a form that carries, in hidden fields, what its page showed.
func deskForm(pattern string, page handlers.Page, action handlers.Action) Route {
	return form(pattern, page, handlers.WithShown(action))
}

// bulk is one act on the selected cases.
func bulk(what views.What) Route {
	return deskForm(what.BulkPath(), handlers.BulkAsk(what), handlers.BulkRun(what))
}
