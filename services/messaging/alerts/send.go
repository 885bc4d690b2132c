package alerts

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"
	json "github.com/go-json-experiment/json/v1"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/outbound"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	// pushRecordSize is what every push is padded to. It leaves room for a push service that wraps it again within 4 kB.
	pushRecordSize = 2800
	// pushLife is how long a push service keeps an alert for a device that is off. A prompt will not wait as long as that.
	pushLife, promptLife = 24 * time.Hour, time.Hour
)

var errUnreadable = errors.New("its URL was sealed with another secret key")

// send makes one request. Why there was no answer goes to the operator's log alone.
func (s *Service) send(ctx context.Context, to destination, what content) reply {
	out := reply{Attempt: wire.Attempt{Delivery: what.id, Type: what.event, Outcome: wire.Unreachable}}
	res, err := s.request(ctx, to, what)
	out.At = time.Now().UTC().Truncate(time.Microsecond)
	if err != nil {
		// A url.Error quotes the URL, which is a secret.
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		s.core.Log.InfoContext(ctx, "a delivery was not answered", "destination", to.ID, "error", err)
		return out
	}
	out.Outcome, out.Status, out.retryAfter = wire.Rejected, res.Status, api.RetryAfter(res.Header)
	if res.Status/100 == 2 {
		out.Outcome = wire.Delivered
	}
	return out
}

func (s *Service) request(ctx context.Context, to destination, what content) (outbound.Response, error) {
	opened, ok := s.open(to)
	if !ok {
		return outbound.Response{}, errUnreadable
	}
	if to.isPush() {
		return s.push(ctx, opened, what.alert)
	}
	body, header, err := render(to.Format, s.core.Site.Origin, what)
	if err != nil {
		return outbound.Response{}, err
	}
	if err := sign(header, opened, what.id, body); err != nil {
		return outbound.Response{}, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, opened.URL, bytes.NewReader(body))
	if err != nil {
		return outbound.Response{}, fmt.Errorf("build a request: %w", err)
	}
	req.Header = header
	req.Header.Set("User-Agent", "Meshdeck")
	return s.config.Outbound.Deliver(req)
}

// sign adds the headers of Standard Webhooks.
func sign(header http.Header, with secrets, id string, body []byte) error {
	now, keys := time.Now(), []string{with.Secret}
	if now.Before(with.OldUntil) {
		keys = append(keys, with.OldSecret)
	}
	var signatures []string
	for _, key := range keys {
		signer, err := standardwebhooks.NewWebhook(key)
		if err != nil {
			return fmt.Errorf("read a signing secret: %w", err)
		}
		signature, err := signer.Sign(id, now, body)
		if err != nil {
			return fmt.Errorf("sign a webhook: %w", err)
		}
		signatures = append(signatures, signature)
	}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return nil
}

func (s *Service) push(ctx context.Context, to secrets, a alert) (outbound.Response, error) {
	payload, err := json.Marshal(wire.PushAlert{Title: a.title, Body: a.body, URL: a.path, Tag: a.tag, Open: a.open, Urgent: a.isUrgent()})
	if err != nil {
		return outbound.Response{}, fmt.Errorf("encode an alert: %w", err)
	}
	subscription := webpush.Subscription{Endpoint: to.URL, Keys: webpush.Keys{Auth: to.Keys.Auth, P256dh: to.Keys.P256DH}}
	res, err := webpush.SendNotificationWithContext(ctx, payload, &subscription, &webpush.Options{
		HTTPClient:      pushClient{s.config.Outbound},
		RecordSize:      pushRecordSize,
		Subscriber:      pushContact(s.core.Site.Origin),
		VAPIDPublicKey:  s.pushKey.Public,
		VAPIDPrivateKey: s.pushKey.Private,
		TTL:             int(a.life().Seconds()),
		Urgency:         a.urgency(),
		// The push service replaces an undelivered alert of the same topic, and can learn no id from this one.
		Topic: base64.RawURLEncoding.EncodeToString(secret.Hash(to.Keys.Auth + a.tag)[:24]),
	})
	if err != nil {
		return outbound.Response{}, fmt.Errorf("push an alert: %w", err)
	}
	defer res.Body.Close()
	return outbound.Response{Status: res.StatusCode, Header: res.Header}, nil
}

// pushContact is whom a push service may ask about this server. That must be an https URL or a mail address.
func pushContact(origin string) string {
	if strings.HasPrefix(origin, "https:") {
		return origin
	}
	return "meshdeck@example.com"
}

func (a alert) life() time.Duration {
	if a.count == 1 && (a.items[0].Kind == api.InboxApproval || a.items[0].Kind == api.InboxWaiting) {
		return promptLife
	}
	return pushLife
}

func (a alert) urgency() webpush.Urgency {
	switch {
	case a.isUrgent():
		return webpush.UrgencyHigh
	case a.isFromStrangers():
		return webpush.UrgencyLow
	}
	return webpush.UrgencyNormal
}

// pushClient has the Web Push library send through the one client for users' addresses.
type pushClient struct{ outbound *outbound.Client }

func (c pushClient) Do(req *http.Request) (*http.Response, error) {
	res, err := c.outbound.Deliver(req)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: res.Status, Header: res.Header, Body: http.NoBody}, nil
}
