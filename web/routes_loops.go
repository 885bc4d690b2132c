package web

import (
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/handlers"
)

var loopRoutes = []Route{
	page("/me/settings/loops", handlers.LoopList).
		needs(messaging.Loops.Spec),
	action("/me/settings/loops/resume", handlers.LoopResume).
		needs(messaging.LoopResume.Spec),
	action("/me/settings/loops/withdraw", handlers.LoopWithdraw).
		needs(messaging.LoopAllow.Spec),
}
