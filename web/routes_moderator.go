package web

import (
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/views"
)

var moderatorRoutes = []Route{
	page("/me/moderation", handlers.CaseList),
	page("/me/moderation/keys", handlers.CaseShortcuts),
	page("/me/moderation/{case}", handlers.CaseList),
	action("/me/moderation/{case}/state", handlers.CaseSetState),
	action("/me/moderation/{case}/take", handlers.CaseTake).
		needsInFull(messaging.CaseUpdate.Spec),
	moderationForm("/me/moderation/{case}/note", handlers.CaseNoteForm, handlers.CaseNote).
		needsInFull(messaging.CaseUpdate.Spec),
	moderationForm("/me/moderation/{case}/remove", handlers.RemovalCreateForm, handlers.RemovalCreate),
	moderationForm("/me/moderation/{appeal}/answer", handlers.AppealAnswerForm, handlers.AppealAnswer),

	bulk(views.Dismiss),
	bulk(views.RemoveMessage),
	bulk(views.RemoveAccount),
	bulk(views.RemoveBoth),

	form("/me/moderation/in/{channel}/{seq}/report", handlers.MessageReportForm, handlers.MessageReport).
		needs(messaging.ReportMessage.Spec),
	moderationForm("/me/moderation/in/{channel}/{seq}/remove", handlers.RemovalCreateForm, handlers.RemovalCreate),
	page("/me/moderation/in/{channel}/{seq}/recent", handlers.FloodShow).
		needs(messaging.RemoveFlood.Spec),

	page("/me/moderation/removals", handlers.RemovalList),
	moderationForm("/me/moderation/removals/{removal}/change", handlers.RemovalCreateForm, handlers.RemovalCreate),
	moderationForm("/me/moderation/removals/{removal}/lift", handlers.RemovalLiftForm, handlers.RemovalLift),

	page("/me/moderation/decisions", handlers.DecisionList).
		needs(messaging.Decisions.Spec),
	file("/me/moderation/decisions.csv", handlers.DecisionExport).
		needs(messaging.Decisions.Spec),

	form("/me/moderation/reasons", handlers.ReasonList, handlers.ReasonAdd).
		needs(messaging.SavedReasons.Spec),
	action("/me/moderation/reasons/drop", handlers.ReasonDelete),

	page("/me/removals", handlers.RemovalListOwn).
		needsInFull(messaging.Removals.Spec),
	form("/me/removals/{removal}/appeal", handlers.AppealCreateForm, handlers.AppealCreate).
		needs(messaging.AppealRemoval.Spec),
}

// moderationForm is a form that carries, in hidden fields, action its page showed.
func moderationForm(pattern string, page handlers.Page, action handlers.Action) Route {
	return form(pattern, page, handlers.WithFormQuery(action))
}

// bulk is one action on the selected cases.
func bulk(action views.CaseAction) Route {
	return moderationForm(action.BulkPath(), handlers.CaseBulkForm(action), handlers.CaseBulk(action))
}
