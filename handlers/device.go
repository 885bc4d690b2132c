package handlers

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// Device is what the server knows of this browser's alerts. Its twin is in static/src/push.js.
type Device struct {
	SignIn string `json:"sign_in"`
	Key    string `json:"key"`
	// Subscription is nil while they are off.
	Subscription *DeviceOptions `json:"subscription,omitempty"`
}

// DeviceOptions is what a browser is alerted to. It remembers them, to ask for the same after its next sign-in.
type DeviceOptions struct {
	Level    messaging.AlertLevel `json:"level"`
	HideText bool                 `json:"hide_text"`
}

// DeviceShow says whether this browser gets alerts.
func DeviceShow(ctx context.Context, r *Request) (Device, error) {
	list, err := messaging.PushList.Do(ctx, r.Messaging, api.None{})
	if err != nil {
		return Device{}, err
	}
	device := Device{SignIn: r.SignIn, Key: list.Key}
	if current := views.CurrentDevice(list); current != nil {
		device.Subscription = &DeviceOptions{Level: current.Level, HideText: current.HideText}
	}
	return device, nil
}

// DeviceSubscribe has this browser's alerts sent to its push service.
func DeviceSubscribe(ctx context.Context, r *Request) (Device, error) {
	in := messaging.PushSubscribeRequest{
		Endpoint:    r.Posted.Get("endpoint"),
		Keys:        messaging.PushKeys{P256DH: r.Posted.Get("p256dh"), Auth: r.Posted.Get("auth")},
		PushOptions: messaging.PushOptions{Level: messaging.AlertLevel(r.Posted.Get("level")), HideText: r.postedSwitch("hide_text")},
	}
	if _, err := messaging.PushSubscribe.Do(ctx, r.Messaging, in); err != nil {
		return Device{}, err
	}
	return DeviceShow(ctx, r)
}

// OpenPaths lists the addresses at which something needs the person. A notification that leads to another can be closed.
type OpenPaths struct {
	Paths []string `json:"paths"`
	// More says that there are too many to list.
	More bool `json:"more,omitempty"`
}

// DeviceInbox lists the open items, and the inbox itself unless it is empty.
func DeviceInbox(ctx context.Context, r *Request) (OpenPaths, error) {
	inbox, err := messaging.InboxList.Do(ctx, r.Messaging, messaging.InboxListRequest{Paging: api.Paging{Limit: api.MaxPage}})
	if err != nil {
		return OpenPaths{}, err
	}
	open := OpenPaths{Paths: []string{}, More: inbox.NextCursor != ""}
	for _, item := range inbox.Items {
		open.Paths = append(open.Paths, views.Inbox.Path(item.ID))
	}
	if len(inbox.Items) > 0 {
		open.Paths = append(open.Paths, string(views.Inbox))
	}
	return open, nil
}

// DeviceLooking says that the person is using a page, or has turned away from it.
func DeviceLooking(ctx context.Context, r *Request) (api.None, error) {
	in := messaging.LookingRequest{Items: strings.Fields(r.Posted.Get("items")), Away: r.Posted.Get("away") == "true"}
	return messaging.Looking.Do(ctx, r.Messaging, in)
}

// postedDevice is the device that a form names, or else this one.
func (r *Request) postedDevice() messaging.PushRequest {
	return messaging.PushRequest{Subscription: r.Posted.Get("device")}
}

// DeviceTest sends a device an alert, and says what its push service answered.
func DeviceTest(ctx context.Context, r *Request) (Outcome, error) {
	attempt, err := messaging.PushTest.Do(ctx, r.Messaging, r.postedDevice())
	if err != nil {
		return Outcome{}, err
	}
	switch attempt.Outcome {
	case messaging.Delivered:
		return stayOnAlerts("Sent. If nothing appears, check Do Not Disturb and the system's notification settings"), nil
	case messaging.Rejected:
		return stayOnAlerts("Not sent: the push service answered " + views.StatusWords(attempt.Status)), nil
	}
	return stayOnAlerts("Not sent: the server could not reach the push service"), nil
}

// DeviceSet switches one of this device's two options.
func DeviceSet(ctx context.Context, r *Request) (Outcome, error) {
	options := messaging.PushOptions{HideText: r.postedSwitch("hide_text")}
	if onlyUrgent := r.postedSwitch("only_urgent"); onlyUrgent != nil {
		options.Level = messaging.AlertEverything
		if *onlyUrgent {
			options.Level = messaging.AlertUrgent
		}
	}
	saved, err := messaging.PushSet.Do(ctx, r.Messaging, messaging.PushSetRequest{PushOptions: options})
	if err != nil {
		return Outcome{}, err
	}
	state := strings.ToLower(views.AlertScope(saved.Subscription.Level, !saved.Subscription.HideText))
	return stayOnAlerts(doneOrAlready(saved.Effect, "Saved: "+state, "No change: "+state)), nil
}

// DeviceTurnOff ends a device's alerts.
func DeviceTurnOff(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := messaging.PushUnsubscribe.Do(ctx, r.Messaging, r.postedDevice())
	if err != nil {
		return Outcome{}, err
	}
	return stayOnAlerts(doneOrAlready(effect, "Alerts are turned off", "Alerts were off already")), nil
}
