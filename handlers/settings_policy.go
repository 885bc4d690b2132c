package handlers

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// maxPreviewSessions is how many sessions the policy's preview offers.
const maxPreviewSessions = 200

// SettingsSetPolicy turns waking for mentions on or off.
func SettingsSetPolicy(ctx context.Context, r *Request) (Outcome, error) {
	policy, err := messaging.InterruptPolicy.Do(ctx, r.Messaging, messaging.PolicyRequest{Mentions: r.postedSwitch("mentions")})
	if err != nil {
		return Outcome{}, err
	}
	if policy.Mentions {
		return stayOnSettings(doneOrAlready(policy.Effect, "Mentions now wake your sessions", "Mentions were on already")), nil
	}
	return stayOnSettings(doneOrAlready(policy.Effect, "Mentions no longer wake your sessions", "Mentions were off already")), nil
}

// loadPolicy loads the interrupt policy, and what it would do for the session and the sender that the address names.
func (r *Request) loadPolicy(ctx context.Context) (views.SettingsPolicyData, error) {
	policy, err := messaging.InterruptPolicy.Do(ctx, r.Messaging, messaging.PolicyRequest{})
	if err != nil {
		return views.SettingsPolicyData{}, err
	}
	sessions, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{
		Kind:   messaging.Session,
		Order:  messaging.ByActivity,
		Brief:  true,
		Paging: api.Paging{Limit: maxPreviewSessions},
	})
	if err != nil {
		return views.SettingsPolicyData{}, err
	}
	data := views.SettingsPolicyData{Policy: policy, Sessions: sessions.Participants, Form: ui.NewForm("", r.Query, nil)}
	if len(data.Sessions) == 0 {
		return data, nil
	}

	in := messaging.PreviewRequest{Session: r.Query.Get("session"), Sender: r.Query.Get("sender")}
	data.Preview, err = messaging.PolicyPreview.Do(ctx, r.Messaging, in)
	if api.HasStatus(err, http.StatusNotFound) || api.HasStatus(err, http.StatusBadRequest) {
		// The form shows the refusal, and the rest of the preview is still wanted.
		data.Form = ui.NewForm("", r.Query, err)
		in = messaging.PreviewRequest{}
		data.Preview, err = messaging.PolicyPreview.Do(ctx, r.Messaging, in)
	}
	if err != nil {
		return views.SettingsPolicyData{}, err
	}
	if in.Sender == "" {
		return data, nil
	}
	session, err := r.loadAgent(ctx, in.Session)
	if err != nil {
		return views.SettingsPolicyData{}, err
	}
	data.Asked = &session
	return data, nil
}
