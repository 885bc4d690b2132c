package messaging

import (
	"net/http"

	"github.com/meshdeck/meshdeck/api"
)

// ErrSecretRefused refuses a text that would show one of this server's live credentials outside its account.
var ErrSecretRefused = api.Code{Name: "secret_refused", Status: http.StatusUnprocessableEntity}
