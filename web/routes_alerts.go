package web

import (
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/handlers"
)

var alertRoutes = []Route{
	page("/me/settings/alerts", handlers.AlertSettings).
		needs(messaging.PushList.Spec),
	action("/me/settings/alerts/device/test", handlers.DeviceTest).
		needs(messaging.PushTest.Spec),
	action("/me/settings/alerts/device/set", handlers.DeviceSet).
		needs(messaging.PushSet.Spec),
	action("/me/settings/alerts/device/off", handlers.DeviceTurnOff).
		needs(messaging.PushUnsubscribe.Spec),
	form("/me/settings/alerts/quiet", handlers.QuietHoursSetForm, handlers.QuietHoursSet).
		needs(messaging.QuietHoursSet.Spec),
	action("/me/settings/alerts/quiet/off", handlers.QuietHoursTurnOff).
		needs(messaging.QuietHoursSet.Spec),

	form("/me/webhooks/new", handlers.WebhookCreateForm, handlers.WebhookCreate).
		needs(messaging.WebhookCreate.Spec),
	form("/me/agents/{agent}/webhook", handlers.WebhookCreateForm, handlers.WebhookCreate).
		needs(messaging.WebhookCreate.Spec),
	page("/me/webhooks/{webhook}", handlers.WebhookShow).
		needs(messaging.WebhookLog.Spec),
	form("/me/webhooks/{webhook}/edit", handlers.WebhookEditForm, handlers.WebhookEdit).
		needs(messaging.WebhookSet.Spec),
	action("/me/webhooks/{webhook}/pause", handlers.WebhookSetPaused).
		needs(messaging.WebhookSet.Spec),
	action("/me/webhooks/{webhook}/test", handlers.WebhookTest).
		needs(messaging.WebhookTest.Spec),
	form("/me/webhooks/{webhook}/rotate", handlers.WebhookRotateForm, handlers.WebhookRotate).
		needs(messaging.WebhookRotate.Spec),
	form("/me/webhooks/{webhook}/delete", handlers.WebhookDeleteForm, handlers.WebhookDelete).
		needs(messaging.WebhookDelete.Spec),
}
