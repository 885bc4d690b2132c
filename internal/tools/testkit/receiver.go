package testkit

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// ReachLoopback lets a server deliver to a test's own receivers.
func ReachLoopback(config *server.Config) {
	config.Outbound.Allowed = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
}

// Delivery is a request that a Receiver got.
type Delivery struct {
	Header http.Header
	Body   string
}

// JSON is its body.
func (d Delivery) JSON() gjson.Result { return gjson.Parse(d.Body) }

// Receiver is a webhook's other end, or a push service with one browser behind it, on loopback.
type Receiver struct {
	// URL ends in SecretPath.
	URL string
	// Got has each request as it arrives, before it is answered.
	Got chan Delivery

	t      *testing.T
	answer atomic.Pointer[http.HandlerFunc]
	key    *ecdh.PrivateKey
	auth   []byte
}

// SecretPath is the part of a receiver's URL that must be shown nowhere.
const SecretPath = "/hush-hush"

// NewReceiver answers 200 until it is told otherwise.
func NewReceiver(t *testing.T) *Receiver {
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	Check(t, err)
	to := &Receiver{t: t, Got: make(chan Delivery, 1000), key: key, auth: []byte(rand.Text()[:16])}
	to.Answer(http.StatusOK)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := *to.answer.Load()
		body, _ := io.ReadAll(r.Body)
		to.Got <- Delivery{Header: r.Header, Body: string(body)}
		answer(w, r)
	}))
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	to.URL = listener.URL + SecretPath
	return to
}

// AnswerWith sets how later requests are answered.
func (to *Receiver) AnswerWith(answer http.HandlerFunc) { to.answer.Store(&answer) }

// Answer sets their status.
func (to *Receiver) Answer(status int) {
	to.AnswerWith(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "the receiver's own words", status) })
}

// Hang leaves them unanswered.
func (to *Receiver) Hang() {
	to.AnswerWith(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
}

// Next waits for a request.
func (to *Receiver) Next() Delivery {
	to.t.Helper()
	return Receive(to.t, to.Got)
}

// Subscription is the arguments of push_subscribe.
func (to *Receiver) Subscription() J {
	encode := base64.RawURLEncoding.EncodeToString
	return J{"endpoint": to.URL, "keys": J{"p256dh": encode(to.key.PublicKey().Bytes()), "auth": encode(to.auth)}}
}

// NextPush waits for a push, and decrypts its body as a browser does (RFC 8291).
func (to *Receiver) NextPush() Delivery {
	t := to.t
	t.Helper()
	push := to.Next()
	const saltEnd, keyStart, keyEnd = 16, 21, 86
	body := []byte(push.Body)
	salt, senderKey, record := body[:saltEnd], body[keyStart:keyEnd], body[keyEnd:]
	derive := func(secret, salt []byte, info string, length int) []byte {
		derived, err := hkdf.Key(sha256.New, secret, salt, info, length)
		Check(t, err)
		return derived
	}
	sender, err := ecdh.P256().NewPublicKey(senderKey)
	Check(t, err)
	shared, err := to.key.ECDH(sender)
	Check(t, err)
	material := derive(shared, to.auth, "WebPush: info\x00"+string(to.key.PublicKey().Bytes())+string(senderKey), 32)
	block, err := aes.NewCipher(derive(material, salt, "Content-Encoding: aes128gcm\x00", 16))
	Check(t, err)
	aead, err := cipher.NewGCM(block)
	Check(t, err)
	padded, err := aead.Open(nil, derive(material, salt, "Content-Encoding: nonce\x00", 12), record, nil)
	Check(t, err)
	push.Body = strings.TrimSuffix(strings.TrimRight(string(padded), "\x00"), "\x02")
	return push
}
