package handlers

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// exportBatch is how many rows an export holds at once.
const exportBatch = 200

func (r *Request) fileName(what string) string {
	return "meshdeck-" + what + "-" + r.Now.Format(time.DateOnly)
}

// AccountJSON passes on the messaging service's export as it arrives.
func AccountJSON(ctx context.Context, r *Request) (File, error) {
	export, err := messaging.Export.Open(ctx, r.Messaging, messaging.Acting{})
	return File{Name: r.fileName("account") + ".json", Write: func(w io.Writer) error {
		defer export.Close()
		_, err := io.Copy(w, export)
		return err
	}}, err
}

// eachMessage goes through a channel from its first message to the one that was its last at the start.
func (r *Request) eachMessage(ctx context.Context, about views.Reading, use func(messaging.Message) error) error {
	for after := int64(0); after < about.Total; after += exportBatch {
		page, err := messaging.History.Do(ctx, r.Messaging, messaging.HistoryRequest{Channel: about.Channel.ID, After: &after, Limit: int(min(exportBatch, about.Total-after))})
		for _, m := range page.Messages {
			if err == nil {
				err = use(m)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ConversationCSV is a conversation or a channel as a spreadsheet.
func ConversationCSV(ctx context.Context, r *Request) (File, error) {
	about, err := r.about(ctx, r.Param("channel"))
	if err != nil {
		return File{}, err
	}
	return csvFile(r.fileName(about.Name()), []string{"Number", "Time (UTC)", "Sender", "Kind", "Text", "Id", "In reply to"}, func(add func(...string) error) error {
		return r.eachMessage(ctx, about, func(m messaging.Message) error {
			return add(strconv.FormatInt(m.Seq, 10), csvTime(&m.At), m.Sender, string(m.Kind), m.Text, m.ID, m.ReplyTo)
		})
	}), nil
}

var backticks = regexp.MustCompile("`+")

// ConversationMarkdown fences each message, so that whatever opens the file shows the words and neither loads nor runs anything.
func ConversationMarkdown(ctx context.Context, r *Request) (File, error) {
	about, err := r.about(ctx, r.Param("channel"))
	if err != nil {
		return File{}, err
	}
	return File{Name: r.fileName(about.Name()) + ".md", Write: func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "# `%s`\n", about.Name())
		return cmp.Or(err, r.eachMessage(ctx, about, func(m messaging.Message) error {
			text, longest := ui.Plain(api.UnixLines(m.Text)), 2
			for _, run := range backticks.FindAllString(text, -1) {
				longest = max(longest, len(run))
			}
			_, err := fmt.Fprintf(w, "\n**`%s`** · %s\n\n%s\n%s\n%[3]s\n", m.Sender, m.At.In(r.Now.Location()).Format("2006-01-02 15:04:05 MST"), strings.Repeat("`", longest+1), text)
			return err
		}))
	}}, nil
}

// KeysCSV is every key, working and ended.
func KeysCSV(ctx context.Context, r *Request) (File, error) {
	_, err := r.Summary()
	return csvFile(r.fileName("keys"), []string{"Agent", "Key", "Label", "Kind", "Created (UTC)", "Last call (UTC)", "Ended (UTC)"}, func(add func(...string) error) error {
		for _, state := range []messaging.KeyState{"", messaging.EndedKey} {
			for in, more := (messaging.KeysRequest{State: state, Paging: api.Paging{Limit: exportBatch}}), true; more; more = in.Cursor != "" {
				page, err := messaging.Keys.Do(ctx, r.Messaging, in)
				for _, k := range page.Keys {
					err = cmp.Or(err, add(k.Handle, k.ID, k.Label, string(k.Kind), csvTime(&k.CreatedAt), csvTime(k.LastCall), csvTime(k.EndedAt)))
				}
				if in.Cursor = page.NextCursor; err != nil {
					return err
				}
			}
		}
		return nil
	}), err
}

// AuditCSV is the audit log, as its page is filtered. With a service's part missing it is refused, since a file cannot say so.
func AuditCSV(ctx context.Context, r *Request) (File, error) {
	log, missing, err := r.auditPage(ctx, "", exportBatch)
	return csvFile(r.fileName("activity"), []string{"Time (UTC)", "Who", "Through", "What", "Object"}, func(add func(...string) error) error {
		for len(log.Entries) > 0 {
			for _, e := range log.Entries {
				if err := add(csvTime(&e.At), e.Who, e.App, e.Action, e.Object); err != nil {
					return err
				}
			}
			if log, missing, err = r.auditPage(ctx, log.Entries[len(log.Entries)-1].ID, exportBatch); missing != nil {
				return missing
			}
		}
		return nil
	}), cmp.Or(err, missing)
}
