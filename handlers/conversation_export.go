package handlers

import (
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

// ConversationExportCSV is a conversation or a channel as a spreadsheet.
func ConversationExportCSV(ctx context.Context, r *Request) (File, error) {
	info, err := r.loadChannelInfo(ctx, r.Param("channel"))
	if err != nil {
		return File{}, err
	}
	header := []string{"Number", "Time (UTC)", "Sender", "Kind", "Text", "Id", "In reply to", "In person", "Choices"}
	return csvFile(r.exportName(views.ChannelName(info)), header, func(add addRow) error {
		return r.eachMessage(ctx, info, func(message messaging.Message) error {
			number := strconv.FormatInt(message.Seq, 10)
			return add(
				number, csvTime(&message.At), message.Sender, string(message.Kind), message.Text, message.ID, message.ReplyTo,
				api.Ticked(message.InPerson), strings.Join(message.Choices, "\n"),
			)
		})
	}), nil
}

// ConversationExportMarkdown is a conversation or a channel as Markdown.
func ConversationExportMarkdown(ctx context.Context, r *Request) (File, error) {
	info, err := r.loadChannelInfo(ctx, r.Param("channel"))
	if err != nil {
		return File{}, err
	}
	name := views.ChannelName(info)
	write := func(w io.Writer) error {
		if _, err := fmt.Fprintf(w, "# `%s`\n", name); err != nil {
			return fmt.Errorf("write the title: %w", err)
		}
		return r.eachMessage(ctx, info, func(message messaging.Message) error {
			return writeFencedMessage(w, message, r.Now.Location())
		})
	}
	return File{Name: r.exportName(name) + ".md", Write: write}, nil
}

var backticks = regexp.MustCompile("`+")

// writeFencedMessage puts the text in a code fence, so that whatever opens the file shows the words and neither loads nor runs anything.
func writeFencedMessage(w io.Writer, message messaging.Message, readerZone *time.Location) error {
	text := ui.Plain(api.UnixLines(message.Text))
	if len(message.Choices) > 0 {
		text += ui.Plain("\n\nChoices:\n- " + strings.Join(message.Choices, "\n- "))
	}
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	sentAt := message.At.In(readerZone).Format("2006-01-02 15:04:05 MST")
	if message.InPerson {
		sentAt += " · in person"
	}
	if _, err := fmt.Fprintf(w, "\n**`%s`** · %s\n\n%s\n%s\n%s\n", message.Sender, sentAt, fence, text, fence); err != nil {
		return fmt.Errorf("write a message: %w", err)
	}
	return nil
}

// eachMessage goes through a channel from its first message to the one that was its last at the start.
func (r *Request) eachMessage(ctx context.Context, info messaging.HistoryPage, use func(messaging.Message) error) error {
	for after := int64(0); after < info.Total; {
		in := messaging.HistoryRequest{Channel: info.Channel.ID, After: &after, Limit: int(min(exportBatch, info.Total-after))}
		batch, err := messaging.History.Do(ctx, r.Messaging, in)
		if err != nil {
			return err
		}
		if len(batch.Messages) == 0 {
			return nil
		}
		for _, message := range batch.Messages {
			if err := use(message); err != nil {
				return err
			}
		}
		// A page of long messages has fewer than were asked for.
		after = max(after+1, batch.Messages[len(batch.Messages)-1].Seq)
	}
	return nil
}
