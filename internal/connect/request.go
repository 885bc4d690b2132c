package connect

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/connect/machine"
)

const (
	requestTimeout = 15 * time.Second
	maxAnswer      = 1 << 20
)

func getJSON(ctx context.Context, address string, into any) error {
	answer, err := send(ctx, http.MethodGet, address, "application/json", nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, into)
}

func postJSON(ctx context.Context, address string, value, into any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	answer, err := send(ctx, http.MethodPost, address, "application/json", body)
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, into)
}

// send makes a request that needs no token, and returns the body of a successful answer.
func send(ctx context.Context, method, address, contentType string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", contentType)
	res, err := machine.HTTP.Transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	if res.StatusCode/100 != 2 {
		return nil, api.Unreadable(res.StatusCode)
	}
	return io.ReadAll(io.LimitReader(res.Body, maxAnswer))
}
