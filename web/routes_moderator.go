package web

import "github.com/meshdeck/meshdeck/handlers"

var moderatorRoutes = []Route{
	page("/me/moderation", handlers.CaseList),
	page("/me/moderation/{case}", handlers.CaseList),
	action("/me/moderation/{case}/state", handlers.CaseSetState),
	form("/me/moderation/{case}/remove-message", handlers.MessageRemoveAsk, handlers.MessageRemove),
	form("/me/moderation/{case}/remove-account", handlers.AccountRemoveAsk, handlers.AccountRemove),
}
