package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestALeadImportsAFileOnAPhone(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	lead, project := newProject(owner)
	file := filepath.Join(t.TempDir(), "AGENTS.md")
	Check(t, os.WriteFile(file, []byte("\ufeff# Pay\r\n\r\nTakes **cards**.\r\n\r\n## Rules\r\n\r\n- No floats\r\n  - ever\r\n"), 0o600))
	Check(t, p.Look(390, "light"))
	p.open(project + "/brief/import")
	Check(t, p.Do(chromedp.SetUploadFiles("#field-file", []string{file})))
	p.follow("Continue")
	p.sees("Choose a field for each section")
	p.checkAccessibility("the sections of an imported file")
	Check(t, p.Look(390, "light"))
	p.click("Keep that text")
	Check(t, p.Do(chromedp.Reload()))
	p.sees("Choose a field for each section", "This is what you had typed")
	p.follow("Make the draft")
	p.holds("Scope", "Payments\n\n# Pay\n\nTakes **cards**.")
	p.holds("Constraints", "## Rules\n\n- No floats\n  - ever")
	p.click("Show formatted")
	p.sees("Takes cards.", "Your draft is kept")
	p.follow("Save brief")
	Equal(t, lead.OK("GET /api/mesh/context", nil).Get("data.brief.constraints").Str, "## Rules\n\n- No floats\n  - ever")
}

func TestTheFormattedBriefFollowsTypingAndLeavesItAlone(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	_, project := newProject(owner)
	Check(t, p.Look(1440, "light"))
	p.open(project + "/brief")
	p.setNetwork(latency, false)
	const formatted = `document.querySelector("#brief-formatted-goals")`

	// Typing goes on in the middle of the text, with no pause, while several answers arrive.
	words := strings.Repeat("and on ", 8)
	p.fill("Goals", "**bold** end")
	p.press(strings.Repeat(kb.ArrowLeft, 3) + words)
	Has(t, p.eval(formatted+`.innerHTML`), "<strong>bold</strong>")
	p.until(formatted + `.innerText === "bold ` + words + `end"`)
	p.holds("Goals", "**bold** "+words+"end")

	// A word that an input method is still composing outlives an answer too.
	for _, composed := range []string{"yong", "yonghu"} {
		_, err := chromedp.Call(p.Context, input.ImeSetComposition, input.ImeSetCompositionParams{Text: composed})
		Check(t, err)
		p.until(formatted + `.innerText.endsWith(" ` + composed + `end")`)
	}
	_, err := chromedp.Call(p.Context, input.InsertText, input.InsertTextParams{Text: "用户"})
	Check(t, err)
	p.holds("Goals", "**bold** "+words+"用户end")

	// A long text's two sides scroll together.
	_, err = chromedp.Call(p.Context, input.InsertText, input.InsertTextParams{Text: strings.Repeat("line\n", 200)})
	Check(t, err)
	p.until(formatted + `.parentElement.scrollTop > 2000`)
	p.sees("tokens in all")
}
