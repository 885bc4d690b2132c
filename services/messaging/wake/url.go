package wake

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

var wholeNumber = regexp.MustCompile(`^\d+$`)

// answer is what a wake URL says: Pending to a program that asks for JSON, and text to a shell.
type answer struct {
	Pending bool `json:"pending"`
	text    string
}

// ServeWakeURL answers whether a message waits, having waited for one if it was asked to.
func (s *Server) ServeWakeURL(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		w.Header().Set("Allow", http.MethodGet)
		s.core.Refuse(w, r, "", api.Errorf(http.StatusMethodNotAllowed, "A wake URL takes GET."))
		return
	}
	seconds, err := holdSeconds(r.URL.Query())
	if err != nil {
		s.core.Refuse(w, r, "", err)
		return
	}
	asJSON := strings.Contains(r.Header.Get("Accept"), "application/json")
	out, err := s.answerWakeURL(r.Context(), strings.TrimPrefix(r.URL.Path, core.WakePath), seconds)
	if err != nil {
		s.refuse(w, r, asJSON, err)
		return
	}
	if asJSON {
		_ = rest.WriteJSON(w, http.StatusOK, out)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = fmt.Fprint(w, out.text)
}

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, asJSON bool, err error) {
	if asJSON {
		s.core.Refuse(w, r, "", err)
		return
	}
	refusal := s.core.Explain(r.Context(), err)
	refusal.SetRetryAfter(w.Header())
	http.Error(w, refusal.Message, refusal.Status)
}

func holdSeconds(query url.Values) (int, error) {
	if query.Has("turn") || (query.Has("seconds") && !wholeNumber.MatchString(query.Get("seconds"))) {
		return 0, api.Errorf(http.StatusBadRequest, "A wake URL takes only `seconds`, a whole number. Run the hold line as it was given.")
	}
	if !query.Has("seconds") {
		return core.MaxHoldSeconds, nil
	}
	// A number too large to parse comes back as the largest.
	seconds, _ := strconv.Atoi(query.Get("seconds"))
	return min(seconds, core.MaxHoldSeconds), nil
}

func (s *Server) answerWakeURL(ctx context.Context, path string, seconds int) (answer, error) {
	p, err := s.findListener(ctx, path, false)
	if err != nil {
		return answer{}, err
	}
	if seconds == 0 {
		return s.peek(ctx, p)
	}
	wait, release, err := s.hold(ctx, p, path)
	if err != nil {
		return answer{}, err
	}
	defer release()
	wait.Timeout = time.Duration(seconds) * time.Second
	wait.Look = func() (bool, error) { return wakes(ctx, s.core.DB, p) }
	end, err := s.core.Await(ctx, wait)
	if err != nil {
		return answer{}, err
	}
	pending := end == core.Found
	if !pending {
		// A message that wakes nobody is still worth a read, now that the wait is over.
		now, err := s.peek(ctx, p)
		if err != nil {
			return answer{}, err
		}
		pending = now.Pending
	}
	verdict, next := saysNothing, s.core.WakeOf(p).Hold
	if pending {
		verdict = saysWaiting
	}
	if end == core.ServiceStopped {
		next = "sleep 10; " + next
	}
	return answer{Pending: pending, text: verdict + "\n" + next + "\n"}, nil
}

// peek says at once whether any message waits, and prints nothing if none does.
func (s *Server) peek(ctx context.Context, p core.Participant) (answer, error) {
	unread, err := core.CountUnread(ctx, s.core.DB, p)
	if err != nil {
		return answer{}, err
	}
	if unread == 0 {
		return answer{}, nil
	}
	woken, err := wakes(ctx, s.core.DB, p)
	if err != nil {
		return answer{}, err
	}
	// A message that wakes nobody is no wake, but telling of it would get round a budget that is spent.
	if !woken {
		spent, err := core.WakesSpent(ctx, s.core.DB, p)
		if err != nil {
			return answer{}, err
		}
		if spent {
			return answer{}, nil
		}
	}
	return answer{Pending: true, text: saysWaiting + "\n"}, nil
}
