//go:build long

package e2e_test

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestKillsLoseNoDeliveryThatIsUnderWay(t *testing.T) {
	s := &site{t: t, dir: t.TempDir()}
	start := func(address string) {
		process, err := program.Start(t.Context(), "serve", "--listen", address, "--data-dir", s.dir, "--outbound-allow", "127.0.0.1/32")
		Check(t, err)
		s.Process = process
		t.Cleanup(func() { _ = process.Stop(os.Interrupt) })
	}
	start("127.0.0.1:0")
	owner, _ := s.account("acme")
	to := NewReceiver(t)
	to.Hang()
	owner.OK("webhook_create", J{"url": to.URL})
	owner.Agent("bot").OK("send", J{"text": "May I?", "choices": []string{"Yes", "No"}})
	interrupted := to.Next()

	_ = s.Stop(os.Kill)
	killed := time.Now()
	to.Answer(http.StatusOK)
	start(strings.TrimPrefix(s.Origin, "http://"))
	select {
	case again := <-to.Got:
		Equal(t, again.Header.Get("Webhook-Id"), interrupted.Header.Get("Webhook-Id"))
		t.Logf("delivered %.0f s after the kill", time.Since(killed).Seconds())
	case <-time.After(90 * time.Second):
		t.Fatal("the delivery was not made again")
	}
}
