package alerts

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/leaks"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	inboxPath = "/me/inbox"
	groupTag  = "inbox"
	// maxListed bounds the items of an alert and the messages of a notice, and maxNamed the items that a group's body names.
	maxListed = 20
	maxNamed  = 3
	// maxTitle and maxBody count characters. A push of these lengths fits in pushRecordSize, however they are escaped.
	maxTitle = 80
	maxBody  = 280
	// readLength is how much of a text is read. A credential that begins in the excerpt must be seen whole to be masked.
	readLength = 4096
)

// content is what one delivery says: an alert, or with wire.WaitingEvent an agent's notice.
type content struct {
	id      string
	created time.Time
	event   string
	alert
	waiting wire.WaitingData
}

func (c content) isEmpty() bool { return c.event == "" }

// alert is one item that needs a person, or several. It holds only the words that its destination may carry.
type alert struct {
	title, body, path, tag string
	// count is how many items it is for, and open how many the inbox has.
	count, open int
	// items has the most important first.
	items []api.InboxItem
}

func (a alert) isUrgent() bool {
	return slices.ContainsFunc(a.items, func(item api.InboxItem) bool { return item.Urgent })
}

func (a alert) isFromStrangers() bool {
	return len(a.items) > 0 && !slices.ContainsFunc(a.items, func(item api.InboxItem) bool { return !item.Stranger })
}

func (s *Service) composeAlert(ctx context.Context, to destination, items []api.InboxItem) (content, error) {
	listed := min(len(items), maxListed)
	described, err := s.describe(ctx, to.AccountID, items[:listed], readLength)
	if err != nil {
		return content{}, err
	}
	if len(described) == 0 {
		return content{}, nil
	}
	composed := newAlert(described, len(described)+len(items)-listed, to.IncludeText)
	composed.open, err = countOpen(ctx, s.db, to.AccountID)
	if err != nil {
		return content{}, err
	}
	return content{event: wire.AlertEvent, alert: composed}, nil
}

func countOpen(ctx context.Context, db postgres.DB, account string) (int, error) {
	return postgres.Value[int](ctx, db, "count open inbox items", `
		SELECT count(*) FROM (SELECT FROM inbox_items WHERE account_id = @account AND state = 'open' LIMIT @limit) counted`,
		postgres.Args{"account": account, "limit": wire.MaxCounted})
}

// newAlert words an alert for count items, of which these are the first.
func newAlert(items []api.InboxItem, count int, includeText bool) alert {
	out := alert{count: count}
	for _, item := range items {
		out.items = append(out.items, withAllowedWords(item, includeText))
	}
	if count == 1 {
		item := out.items[0]
		out.title, out.body, out.path, out.tag = headline(item), details(item), itemPath(item), item.ID
		return out
	}
	out.title, out.path, out.tag = fmt.Sprintf("%d things need you", count), inboxPath, groupTag
	var lines []string
	for _, item := range out.items[:min(len(items), maxNamed)] {
		lines = append(lines, headline(item))
	}
	if count > len(lines) {
		lines = append(lines, fmt.Sprintf("and %d more", count-len(lines)))
	}
	if count >= wire.MaxCounted {
		out.title, lines[len(lines)-1] = fmt.Sprintf("%d or more things need you", wire.MaxCounted), "and more"
	}
	out.body = strings.Join(lines, "\n")
	return out
}

func itemPath(item api.InboxItem) string { return inboxPath + "/" + url.PathEscape(item.ID) }

// withAllowedWords is the one place that decides whose words leave the server.
func withAllowedWords(item api.InboxItem, includeText bool) api.InboxItem {
	if !includeText {
		item.Title, item.Text, item.Choices = "", "", nil
	}
	// A command may hold a secret, and half of one must not be what a person approves. Reported words are for the queue alone.
	if item.Kind == api.InboxApproval || item.Kind == api.InboxWaiting || item.Kind == api.InboxReport {
		item.Text = ""
	}
	item.Text = cut(leaks.Mask(item.Text), wire.AlertExcerpt)
	item.Title, item.Place, item.Choices = leaks.Mask(item.Title), leaks.Mask(item.Place), slices.Clone(item.Choices)
	for i, choice := range item.Choices {
		item.Choices[i] = leaks.Mask(choice)
	}
	return item
}

// headline says what an item is, by handles and keys alone.
func headline(item api.InboxItem) string {
	who, ticket := cmp.Or(item.From, "An agent"), cmp.Or(item.Ticket, "A ticket")
	text := "Something needs you"
	switch item.Kind {
	case api.InboxMessage:
		text = who + " sent you a message"
		if item.Count > 1 {
			text = fmt.Sprintf("%s sent you %d messages", who, item.Count)
		}
	case api.InboxMention:
		text = who + " mentioned you"
	case api.InboxQuestion:
		text = who + " has a question"
	case api.InboxWaiting:
		text = who + " is waiting at a prompt"
	case api.InboxApproval:
		text = who + " asks for permission"
	case api.InboxReport:
		text = "A message was reported"
	case api.InboxAppeal:
		text = "A removal was appealed"
	case api.InboxLoop:
		text = who + " was paused in a loop"
	case api.InboxSecret:
		text = who + " sent what looks like a secret"
		if item.Credential != "" {
			text = cmp.Or(item.From, "Someone else") + " tried to send one of your credentials"
		}
	case api.InboxBudget:
		text = who + " has spent its daily budget"
	case api.InboxSpace:
		text = "Space is running out"
	case api.InboxConsent:
		text = who + " asks to begin " + cmp.Or(item.Ticket, "a ticket")
	case api.InboxBlocker:
		text = ticket + " is blocked"
	case api.InboxHandoff:
		text = ticket + " is ready for review"
	case api.InboxComment:
		text = who + " commented on " + cmp.Or(item.Ticket, "a ticket")
	case api.InboxAlert:
		text = who + " raised an alert"
	}
	return cut(plainLine(text), maxTitle)
}

// details is an item's words, and where it is.
func details(item api.InboxItem) string {
	var lines []string
	for _, part := range []string{cut(item.Title, maxTitle), item.Text, item.Place} {
		if line := plainLine(part); line != "" {
			lines = append(lines, line)
		}
	}
	return cmp.Or(cut(strings.Join(lines, "\n"), maxBody), "Open it in your inbox.")
}

// plainLine makes text one line with nothing invisible in it, but for the joiners that emoji and Persian need.
func plainLine(text string) string {
	const nonJoiner, joiner = '\u200c', '\u200d'
	visible := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r):
			return ' '
		case unicode.Is(unicode.Cf, r) && r != nonJoiner && r != joiner:
			return -1
		}
		return r
	}, text)
	return strings.Join(strings.Fields(visible), " ")
}

// cut shortens text to so many characters.
func cut(text string, length int) string {
	characters := []rune(text)
	if len(characters) <= length {
		return text
	}
	return string(characters[:length-1]) + "…"
}
