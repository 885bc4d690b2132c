package views

import (
	"context"
	"io"
	"slices"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views/ui"
)

// message is one of a thread's items. A tap gives it the focus, which is how a touch screen shows its tools.
// It is no template: a page has a hundred, and a component for each small part would treble their time.
func (t thread) message(m messaging.Message) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		out, above := htmlWriter{w: w}, t.above(m)
		out.write(`<li id="`, templ.EscapeString(m.ID), `" class="message`)
		if m.ID == t.flagged {
			out.write(" message-flagged")
		}
		if m.ID == t.target {
			out.write(" message-target")
		}
		out.write(`" tabindex="-1">`)
		t.writeHead(ctx, &out, m, t.follows(ctx, m, above))
		if quotesParent(m, above) {
			out.render(ctx, t.parent(m))
		}
		if t.folds(m) {
			out.render(templ.WithChildren(ctx, t.words(m)), ui.Fold("whole-"+m.ID))
		} else {
			out.render(ctx, t.words(m))
		}
		if len(m.Choices) > 0 || m.Question || m.Answer != nil {
			out.render(ctx, t.choices(m))
		}
		out.write(`</li>`)
		return out.err
	})
}

// writeHead says who wrote a message, when, and what can be done about it. Within a run only a screen reader is told who.
func (t *thread) writeHead(ctx context.Context, out *htmlWriter, m messaging.Message, follows bool) {
	own := slices.Contains(t.own, m.SenderID)
	switch {
	case follows:
		out.write(`<div class="message-head follows"><span class="sr-only">`, templ.EscapeString(m.Sender), `</span>`)
	case m.Kind == messaging.System:
		out.write(`<div class="message-head"><b class="server" data-mark="i">`, templ.EscapeString(m.Sender), `</b>`)
	default:
		out.write(`<div class="message-head">`, t.name(m).MarkedHTML())
	}
	out.write(`<a class="permalink" href="`, templ.EscapeString(string(t.link(m, m.ID))), `">`, ui.Clock(ctx, m.At), `</a>`)
	if !follows {
		for _, badge := range t.badges(m, own) {
			out.render(ctx, ui.Badge(ui.Neutral, badge))
		}
	}
	if m.Reported != nil {
		out.render(ctx, reportedLink(*m.Reported))
	}
	t.writeTools(ctx, out, m, own)
	out.write(`</div>`)
}

func (t *thread) writeTools(ctx context.Context, out *htmlWriter, m messaging.Message, own bool) {
	erases := !m.Removed && slices.Contains(t.erasable, m.SenderID)
	if !erases && !t.public {
		return
	}
	out.write(`<span class="tools">`)
	if href := ErasePath(m.Channel, m.Seq); erases && ui.Offered(ctx, href) {
		out.write(`<a href="`, templ.EscapeString(href), `" aria-haspopup="dialog">`,
			`Erase<span class="sr-only">: `, templ.EscapeString(m.Sender), `</span></a>`)
	}
	if t.public {
		out.render(ctx, messageActions(m, t.moderates, own))
	}
	out.write(`</span>`)
}

// badges say what a name cannot, since anyone may choose one.
func (t *thread) badges(m messaging.Message, own bool) []string {
	var badges []string
	inPerson := m.InPerson && m.Kind == messaging.Said
	if own && inPerson {
		badges = append(badges, "Owner in person")
	}
	if !own && t.own != nil && t.readers == nil && m.Kind != messaging.System {
		badges = append(badges, "Stranger")
	}
	if !own && t.own != nil && inPerson {
		badges = append(badges, "A person")
	}
	if m.ID == t.flagged {
		badges = append(badges, "Reported")
	}
	if m.Kind == messaging.System {
		badges = append(badges, "Notice")
	}
	return badges
}

func (t *thread) words(m messaging.Message) templ.Component {
	switch {
	case m.Removed:
		return removedWords(m.Text)
	case m.Kind == messaging.Said && !t.typed:
		return ui.Markdown(m.Text, t.accounts(m)...)
	}
	return ui.TextBlock(m.Text)
}

// htmlWriter keeps its first error, and writes nothing after it.
type htmlWriter struct {
	w   io.Writer
	err error
}

// write takes HTML, so the caller escapes any text.
func (h *htmlWriter) write(parts ...string) {
	for _, part := range parts {
		if h.err != nil {
			return
		}
		_, h.err = io.WriteString(h.w, part)
	}
}

func (h *htmlWriter) render(ctx context.Context, component templ.Component) {
	if h.err != nil {
		return
	}
	h.err = component.Render(ctx, h.w)
}
