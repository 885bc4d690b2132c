package web

import (
	"context"
	"errors"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views/ui"
)

// mountDevice adds what the scripts for alerts ask, and the service worker, which has no page to patch. These answer in JSON.
func (s *Server) mountDevice(mux *http.ServeMux) {
	mux.Handle("GET /push/device", s.private(inJSON(handlers.DeviceShow)))
	mux.Handle("POST /push/device", s.private(inJSON(handlers.DeviceSubscribe)))
	mux.Handle("GET /push/inbox", s.private(inJSON(handlers.DeviceInbox)))
	mux.Handle("POST /push/looking", s.private(inJSON(handlers.DeviceLooking)))
}

func inJSON[Out any](handle func(context.Context, *handlers.Request) (Out, error)) func(*userRequest) {
	return func(u *userRequest) {
		r := u.handlerRequest(u.r.Context())
		r.SignIn = api.Fingerprint(u.login)
		out, err := handle(u.r.Context(), r)
		if errors.Is(err, store.ErrSignedOut) {
			u.writeError(err)
			return
		}
		if err != nil {
			refusal := u.explain(u.r, err)
			_ = rest.WriteJSON(u.w, refusal.Status, signals{Problem: ui.Plain(refusal.Message)})
			return
		}
		_ = rest.WriteJSON(u.w, http.StatusOK, out)
	}
}
