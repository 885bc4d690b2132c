package web_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const sampleReadme = "# Pay\n\nTakes cards.\n\n## Setup\n\n```sh\n# once\nmake\n```\n\n### On Linux\n\nUse apt.\n\n" +
	"## Code style\n\nNo floats. 用户\n\n## License\n\nMIT\n"

// chooseBriefFile sends the first step of an import as a browser with scripts off does.
func chooseBriefFile(browser Browser, brief, file, pasted string) harness.Answer {
	browser.T.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", "README.md")
	Check(browser.T, err)
	_, err = io.WriteString(part, file)
	Check(browser.T, err)
	Check(browser.T, form.WriteField("text", pasted))
	Check(browser.T, form.Close())
	req, err := http.NewRequestWithContext(browser.T.Context(), http.MethodPost, browser.Origin+brief+"/import", &body)
	Check(browser.T, err)
	req.Header.Set("Content-Type", form.FormDataContentType())
	answer, err := browser.Send(req)
	Check(browser.T, err)
	return answer
}

func formWithControl(t *testing.T, page harness.Answer, control string) Form {
	t.Helper()
	forms := Forms(page)
	i := slices.IndexFunc(forms, func(form Form) bool { return form.Controls[control] != "" })
	if i < 0 {
		t.Fatalf("no form has %s. The page says: %s", control, alertsOf(page.Body))
	}
	return forms[i]
}

// editorHolds is the text of one of the editor's fields.
func editorHolds(browser Browser, brief, field string) string {
	browser.T.Helper()
	return strings.ReplaceAll(formWithControl(browser.T, browser.Open(brief), field).Values.Get(field), "\r\n", "\n")
}

func TestAReadmeBecomesADraftThatOnlyASaveShowsToAgents(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	id := owner.OK("POST /api/mesh/project", J{"name": "Pay"}).Get("data.id").Str
	lead, browser, brief := owner.In(id), w.SignIn(owner), "/projects/"+id+"/brief"
	Equal(t, Href(browser.Open(brief), "Start from that file"), brief+"/import")
	Has(t, browser.Open("/projects/"+id).Body, brief+"/import")

	offered := browser.Fill(browser.Open(brief+"/import"), "text", sampleReadme)
	Has(t, offered.Body, "Left out unless you choose a field: License.")
	choices := formWithControl(t, offered, "source")
	windows, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(sampleReadme, "\n", "\r\n"))
	Check(t, err)
	Equal(t, formWithControl(t, chooseBriefFile(browser, brief, windows, ""), "source").Values, choices.Values)
	Equal(t, editorHolds(browser, brief, "scope"), "")

	choices = choices.With("to.1", "context")
	Has(t, browser.Press(choices).Body, "Imported as your draft, with 1 section left out")
	Has(t, browser.Press(choices).Body, "here already")
	Equal(t, lead.OK("GET /api/mesh/context", nil).Get("data.briefVersion").Int(), 0)
	Has(t, browser.Fill(browser.Open(brief)).Body, "Saved as version 1")
	saved := lead.OK("GET /api/mesh/context", nil).Get("data.brief")
	Equal(t, saved.Get("scope").Str, "# Pay\n\nTakes cards.")
	Equal(t, saved.Get("constraints").Str, "## Code style\n\nNo floats. 用户")
	Equal(t, saved.Get("context").Str, "## Setup\n\n```sh\n# once\nmake\n```\n\n### On Linux\n\nUse apt.")
	Equal(t, saved.Get("stack").Str, "")

	member := w.SignIn(lead.Admit(w.Account("globex"), "member"))
	reading := member.Open(brief).Body
	Has(t, reading, "<p>Takes cards.</p>", "tokens in all", "Version 1, saved by acme")
	Lacks(t, reading, `name="scope"`, "disabled", "/import")
	Equal(t, member.Open(brief+"/import").Status, http.StatusForbidden)
	Equal(t, member.Press(choices).Status, http.StatusForbidden)
}

func TestAnImportNeverReplacesTextUnasked(t *testing.T) {
	fix := newFixture(t)
	browser, brief := fix.SignIn(fix.owner), fix.path("/projects/{project}/brief")
	offer := func(text string) Form { return formWithControl(t, chooseBriefFile(browser, brief, text, ""), "source") }
	browser.Submit(brief+"/draft", "goals", "half a thought", "base.goals", "1")
	openEditor := browser.Open(brief)

	choices := offer("## Scope\nnew scope\n## Goals\nnew goals")
	unanswered := browser.Press(choices.With("to.1", "stack"))
	Has(t, unanswered.Body, "Scope has text already", "secret scope", "half a thought")
	Equal(t, formWithControl(t, unanswered, "source").Values.Get("to.1"), "stack")
	Equal(t, editorHolds(browser, brief, "stack"), "")
	for range 2 {
		browser.Press(choices.With("existing", "add"))
		Equal(t, editorHolds(browser, brief, "scope"), "secret scope\n\nnew scope")
		Equal(t, editorHolds(browser, brief, "goals"), "half a thought\n\nnew goals")
	}
	Has(t, browser.Fill(openEditor, "goals", "typed in an older tab").Body, "another tab or browser", "new goals")

	choices = offer("## Stack\nGo").With("existing", "replace")
	fix.lead().OK("PATCH /api/mesh/brief", J{"stack": "a colleague's stack"})
	stale := browser.Press(choices)
	Has(t, stale.Body, "Stack has changed since this page opened", "colleague")
	browser.Press(formWithControl(t, stale, "source"))
	Equal(t, editorHolds(browser, brief, "stack"), "Go")
	Equal(t, editorHolds(browser, brief, "scope"), "secret scope\n\nnew scope")
}

func TestADownloadedBriefReplacesAnotherExactly(t *testing.T) {
	fix := newFixture(t)
	browser, brief, lead := fix.SignIn(fix.owner), fix.path("/projects/{project}/brief"), fix.lead()
	lead.OK("PATCH /api/mesh/brief", J{
		"scope": "\n## Goals\n```\nopen \n\n", "stack": "<!-- meshdeck:context -->\n<b>&amp;\"", "context": " ",
	})
	want, file := lead.OK("GET /api/mesh/context", nil).Get("data.brief").Raw, browser.Open(brief+"/download").Body
	lead.OK("PATCH /api/mesh/brief", J{"scope": "a", "goals": "b", "stack": "c", "constraints": "d", "context": "e"})
	browser.Fill(browser.Press(formWithControl(t, chooseBriefFile(browser, brief, file, ""), "source").With("existing", "replace")))
	Equal(t, lead.OK("GET /api/mesh/context", nil).Get("data.brief").Raw, want)
}

func TestAnImportRefusesClearlyAndCutsNothing(t *testing.T) {
	fix := newFixture(t)
	browser, brief := fix.SignIn(fix.owner), fix.path("/projects/{project}/brief")
	for file, want := range map[string]string{
		"caf\xe9": "not text in UTF-8 or UTF-16", "\ufeff \r\n": "no text to import",
		strings.Repeat("a", 701<<10): "700 KiB at most", strings.Repeat("a", 1<<20): "limit of 1 MiB",
	} {
		refused := chooseBriefFile(browser, brief, file, "")
		Equal(t, refused.Status >= http.StatusBadRequest, true)
		Has(t, refused.Body, want)
	}
	Has(t, chooseBriefFile(browser, brief, "a file", "pasted words").Body, "one at a time", "pasted words")
	Has(t, browser.Submit(brief+"/import", "source", "## License").Body, "Every section is left out")
	Has(t, browser.Submit(brief+"/import", "source", "").Body, "no text to import")

	hostile := browser.Submit(brief+"/import", "source", "# <i>\"x\u202e\n<script>1</script>\n## b", "to.0", "parent", "to.1", "<i>").Body
	Has(t, hostile, "Scope has text already")
	Lacks(t, hostile, "<i>", "<script>1")

	long := "## Goals\n" + strings.Repeat("word ", 26<<10) + "end"
	offered := chooseBriefFile(browser, brief, long, "")
	Has(t, offered.Body, "128 KiB at most, and this is 131 KiB", "Nothing is cut")
	editor := browser.Press(formWithControl(t, offered, "source"))
	Has(t, editor.Body, "word end</textarea>", "Shorten it before you save")
	Has(t, browser.Fill(editor).Body, "128 KiB at most", "word end</textarea>")
	Has(t, browser.Submit(brief+"/import", "source", strings.Repeat("a", 600<<10), "existing", "add").Body, "would be over 700 KiB")
}

func TestABriefIsImportedIntoAVendorsService(t *testing.T) {
	fix := newRemoteFixture(t, configuredClient)
	browser, brief := fix.signIn(), fix.path("/projects/{project}/brief")
	choices := formWithControl(t, chooseBriefFile(browser, brief, sampleReadme, ""), "source")
	editor := browser.Press(choices.With("existing", "replace"))
	Equal(t, len(fix.projects.Calls("/api/mesh/brief")), 0)
	Has(t, browser.Fill(editor).Body, "Saved as version")
	Equal(t, fix.lead().OK("GET /api/mesh/context", nil).Get("data.brief.scope").Str, "# Pay\n\nTakes cards.")
}

func TestADraftIsAnsweredWithItsFormattedTextAndItsCost(t *testing.T) {
	fix := newFixture(t)
	browser, brief := fix.SignIn(fix.owner), fix.path("/projects/{project}/brief")
	req, err := browser.Request(t.Context(), brief+"/draft", url.Values{"goals": {"**fast** <script>"}, "base.goals": {"1"}})
	Check(t, err)
	req.Header.Set("Datastar-Request", "true")
	req.Header.Set("Meshdeck-Background", "true")
	answer, err := browser.Send(req)
	Check(t, err)
	Has(t, answer.Body, "<strong>fast</strong> &lt;script&gt;", "About 7 tokens", "About 22 tokens in all", `"done":true`)
	Lacks(t, answer.Body, "textarea", "brief-formatted-scope")
	Has(t, browser.Open(brief).Body, "<strong>fast</strong>", "About 22 tokens in all")
}

func TestABriefsSectionsOutlastAReload(t *testing.T) {
	fix := newFixture(t)
	browser, brief := fix.SignIn(fix.owner), fix.path("/projects/{project}/brief")
	choices := formWithControl(t, chooseBriefFile(browser, brief, sampleReadme, ""), "source")
	fix.SQL(`UPDATE dashboard.uploads SET id = 'kept'`)
	kept := brief + "/import?file=kept"
	Equal(t, formWithControl(t, browser.Open(kept), "source").Values, choices.Values)
	Lacks(t, fix.SignIn(fix.lead().Admit(fix.Account("initech"), "lead")).Open(kept).Body, "Takes cards")

	fix.SQL(`UPDATE dashboard.uploads SET expires_at = now()`)
	Has(t, browser.Open(kept).Body, "no longer kept", "Or paste its text")
	Has(t, browser.Press(choices.With("existing", "add")).Body, "Imported as your draft")

	fix.lead().OK("POST /api/mesh/project/archive", nil)
	Has(t, browser.Open(brief).Body, "Your unsaved draft is kept")
}
