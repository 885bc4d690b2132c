package projects_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/disk"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
	"github.com/meshdeck/meshdeck/services/projects"
)

const (
	importFile    = "POST /api/mesh/ticket/import"
	exportTickets = "GET /api/mesh/ticket/export"
	exportProject = "GET /api/mesh/project/export"
)

func sampleFile(t *testing.T, name string) string {
	file, err := os.ReadFile("testdata/" + name)
	Check(t, err)
	return string(file)
}

// anotherProject is an empty one of the same person's.
func anotherProject(lead Caller) Caller {
	return lead.In(lead.OK(createProject, J{"name": "Payments"}).Get("data.id").Str)
}

// ticketsAs gives each of a project's tickets as a list of some of its fields.
func ticketsAs(c Caller, fields string) (all []string) {
	for _, ticket := range c.OK(exportProject, nil).Get("tickets.#.[" + fields + "]").Array() {
		all = append(all, ticket.Raw)
	}
	return all
}

func addedAndKnown(answer gjson.Result) string { return answer.Get("data.[added,known]").Raw }

func TestEachTrackersFileBecomesItsTickets(t *testing.T) {
	_, lead := newProject(t)
	const fields = "sourceKey,sourceUrl,title,status,priority,type,points,tags,waitsFor,description"
	for file, want := range map[string][]string{
		"jira.csv": {
			`["SHOP-1","https://t.example/SHOP-1","Login button is off on iOS","sprint_backlog","critical","bug",3,["ios","login"],` +
				`"It sits under the keyboard.\n\nTap \"Sign in\", then wait; nothing happens.` +
				`\n\n---\n\nAssignee: acme\n\nSprint: Sprint 0"]`,
			`["SHOP-2","https://t.example/SHOP-2","Pay with a saved card","backlog","normal","feature",5,["cards"],["K-1"],` +
				`"Café owners asked for it."]`,
			`["SHOP-3","https://t.example/SHOP-3","Send receipts by fax","cancelled","low","chore",""]`,
			`["SHOP-4","https://t.example/SHOP-4","Drop the old checkout","done","low","chore",""]`,
		},
		"linear.csv": {
			`["SHOP-1","https://t.example/SHOP-1","Cache the menu","backlog","critical","bug",2,["Bug","perf"],` +
				`"- slow on Mondays\n\n---\n\nProject: Menu"]`,
			`["SHOP-2","https://t.example/SHOP-2","Add dark mode","backlog","normal","feature",["Feature"],["K-1"],""]`,
			`["SHOP-3","https://t.example/SHOP-3","Add night mode","cancelled","low","",""]`,
		},
		"github.json": {
			`["#2","https://github.com/acme/shop/issues/2","Crash on start","backlog","normal","bug",["bug","ui, web"],` +
				`"Steps:\n1. Open it\n\n---\n\ncomments: globex: Same here\n\nmilestone: v1"]`,
			`["#1","https://github.com/acme/shop/issues/1","Rewrite it all","cancelled","normal","",""]`,
		},
	} {
		t.Run(file, func(t *testing.T) {
			lead := anotherProject(lead.For(t))
			lead.OK("POST /api/mesh/sprint", nil)
			preview := lead.OK(importFile+"?dryRun=true", sampleFile(t, file)).Get("data")
			Has(t, file, preview.Get("format").Str)
			Equal(t, preview.Get("problems").Raw, "[]")
			Equal(t, ticketsAs(lead, "key"), nil)

			first := lead.OK(importFile+"?linkPrefix=https://t.example", sampleFile(t, file)).Get("data.firstKey").Str
			Equal(t, strings.ReplaceAll(strings.Join(ticketsAs(lead, fields), "\n"), first, "K-1"), strings.Join(want, "\n"))
			Lacks(t, strings.Join(ticketsAs(lead, "draft"), ""), "false")
			again := lead.OK(importFile, sampleFile(t, file))
			Equal(t, addedAndKnown(again), fmt.Sprintf("[0,%d]", len(want)))
			Equal(t, again.Get("data.unchanged").Bool(), true)
		})
	}
}

func TestAFileAsPeopleSaveItGivesTheSameTickets(t *testing.T) {
	_, lead := newProject(t)
	const clean = "Title,Status,Points,Tags,Description\nFix \u00e9,Done,3,\"a, b\",\"one\ntwo\"\n\"A 27\"\" screen\",Todo,,,\n"
	const fields = "title,status,points,tags,description"
	lead.OK(importFile, clean)
	want := ticketsAs(lead, fields)
	Equal(t, want, []string{`["Fix é","done",3,["a","b"],"one\ntwo"]`, `["A 27\" screen","backlog",""]`})
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	Check(t, err)
	separated := func(by string) string { return strings.NewReplacer(", ", ", ", ",", by).Replace(clean) }
	for name, file := range map[string]string{
		"semicolons":        "sep=;\n" + strings.Replace(separated(";"), "3", "3,0", 1),
		"tabs":              separated("\t"),
		"a byte order mark": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":            utf16,
		"old Mac line ends": strings.ReplaceAll(clean, "\n", "\r"),
		"other letter case": strings.NewReplacer("Title", " TITLE ", "Status", "status", "Done", "DONE").Replace(clean),
		"a title above":     "\"Q3\" backlog\nName,Payments\nTasks,,,,\n\n" + clean,
		"empty rows":        strings.Replace(clean, "\n", "\n\n,,,,\n \n", 1) + ",,,,\n\n",
		"a row of totals":   clean + "Total,,3\n",
		"a bare quote":      strings.Replace(clean, `"A 27"" screen"`, `A 27" screen`, 1),
		"repeated columns": "Title,Tags,Status,Points,Tags,Description,title\n" +
			"Fix é,a,Done,3,b,\"one\ntwo\",Fix é\n,,Todo,,,,A 27\" screen",
	} {
		t.Run(name, func(t *testing.T) {
			fresh := anotherProject(lead.For(t))
			fresh.OK(importFile, file)
			Equal(t, ticketsAs(fresh, fields), want)
			Equal(t, addedAndKnown(lead.For(t).OK(importFile, file)), "[0,2]")
		})
	}
}

func TestWhatIsAmbiguousIsRefusedByItsRowWithNothingImported(t *testing.T) {
	w, lead := newProject(t)
	const good = "ID,Title,Blocked by\n1,\"Two\nlines\",\n\n"
	for file, says := range map[string]string{
		good + "2,Caf\xe9,\n":                           "Row 4 is not valid text. Save the file as UTF-8",
		"T\x00i\x00t\x00":                               "Row 1 is not valid text",
		good + "2,\"Open,\n3,Next,\n":                   "Row 4 has a quote that is never closed",
		good + "2,One, two, three\n":                    "Row 4 has 4 cells",
		good + "2,,\n":                                  "Row 4 has no title",
		good + "1,Other,\n":                             "Rows 2 and 4 have the same key",
		good + "2,A,3\n3,B,2\n":                         `Row 4 waits for itself: "2" → "3" → "2"`,
		good + "2,A,2\n":                                "Row 4 waits for itself",
		"Title,Title\nA,A\nA,B\n":                       `Row 3 has both "A" and "B"`,
		"Key,Type,State\n1,Task,Done\n":                 "No column is known",
		"Titel;Art;Stand\nA;Task;Done\n":                "No column is known to hold titles",
		"Title,Body\nA," + strings.Repeat("x", 300<<10): "Row 2 has more than 256 KiB",
		"Title\nA\n" + strings.Repeat(",", 2<<20):       "Row 3 is longer than 1 MiB",
		"Title\n" + strings.Repeat("A\n", 20_001):       "limit of 20000 rows",
		`[{"title":"A"},{"title":"B`:                    "cut short at row 2",
		`[{"title":"A"},{"title":"\u0000"}]`:            "Row 2 is not valid text",
		"":                                              "empty",
	} {
		t.Run(says, func(t *testing.T) { Has(t, lead.For(t).Refused(invalid, importFile, file), says) })
	}
	Has(t, lead.Refused(invalid, importFile+"?column=Nope=title", good), `no column "nope"`)
	Has(t, lead.Refused(invalid, importFile+"?status=Doing=in_progress", good), "backlog")
	Has(t, lead.Refused("PAYLOAD_TOO_LARGE", importFile, strings.Repeat("x", wire.MaxImportBytes+1)), "32 MiB")
	Equal(t, w.Count(`SELECT count(*) FROM projects.tickets`), 0)
}

func TestNothingOfARowIsCut(t *testing.T) {
	_, lead := newProject(t)
	title, description, tag := strings.Repeat("word ", 30)+"end", strings.Repeat("long ", 20_000)+"end", strings.Repeat("t", 41)
	answer := lead.OK(importFile, "Title,Description,Tags,Points,Link,Status,Owner\n"+
		strings.Join([]string{title, description, tag, "XL", "javascript:alert(1)", "Parked", "acme"}, ",")).Get("data")
	Equal(t, answer.Get("notes.#").Int(), 5)
	Equal(t, answer.Get("statuses.0").Raw, `{"from":"Parked","to":"backlog","rows":1,"unknown":true}`)
	ticket := lead.OK(exportProject, nil).Get("tickets.0")
	Equal(t, ticket.Get("title").Str, strings.Repeat("word ", 19)+"word…")
	Equal(t, ticket.Get("sourceUrl").Str, "")
	Has(t, ticket.Get("description").Str, description, title, tag, "Points: XL", "Link: javascript:", "Status: Parked", "Owner: acme")
}

func TestAWaitForAnUnknownTicketIsNamedByItsRowAndKey(t *testing.T) {
	_, lead := newProject(t)
	notes := func(file string) string { return lead.OK(importFile+"?dryRun=true", file).Get("data.notes.0").Str }
	Has(t, notes("ID,Title,Blocked by\n1,A,\"SHOP-9, 2, SHOP-7\"\n2,B,\n"), `Row 2 ("SHOP-9", "SHOP-7"): what it waits for is not`)
	Has(t, notes("Title,Blocks\nA,a\nB,a\nC,\"b,c,d,e,f,g\"\n"), `Row 2 and 2 more ("a", "b", "c", "d", "e", …): what it blocks`)
}

func TestJirasMarkupIsKeptAsWritten(t *testing.T) {
	_, lead := newProject(t)
	const markup = "h2. Steps\n{code:go}\nx := *p\n{code}\nSee [the page|https://t.example]."
	lead.OK(importFile, "Summary,Issue key,Description\nA,SHOP-1,\""+markup+"\"\n")
	Equal(t, lead.OK(exportProject, nil).Get("tickets.0.description").Str, markup)
}

func TestPointsComeFromTheColumnThatHasThem(t *testing.T) {
	_, lead := newProject(t)
	lead.OK(importFile, "Summary,Issue key,Custom field (Story Points),Custom field (Story point estimate)\nA,SHOP-1,,8.0\n")
	Equal(t, ticketsAs(lead, "points,description"), []string{`[8,""]`})
}

func TestChoicesReplaceGuesses(t *testing.T) {
	_, lead := newProject(t)
	choices := url.Values{
		"column": {"titel=title", "Stand=status", "Name=ignore"}, "status": {"fertig=done", "Alt=skip"}, "priority": {"1=critical"},
	}
	answer := lead.OK(importFile+"?"+choices.Encode(), "Titel;Stand;Priority;Name\nA;Fertig;1;acme\nB;alt;;\n")
	Equal(t, answer.Get("data.skipped").Int(), 1)
	Equal(t, ticketsAs(lead, "title,status,priority,description"), []string{`["A","done","critical",""]`})
}

func TestImportingAgainDoublesNothingAndConfusesNoTwoSources(t *testing.T) {
	_, lead := newProject(t)
	const sheet = "ID,Title\n1,A\n2,B\n3,C\n"
	jira, github := sampleFile(t, "jira.csv"), sampleFile(t, "github.json")
	for _, c := range []struct{ name, first, second, query, want string }{
		{"rows with no key", "Title\nA\nA\nB\n", "Title\nb\nA\nA\nA\n", "", "[1,3]"},
		{"another column as the title", "Title,Notes\nA,x\nB,y\n", "Notes,Title\nx,A\ny,B\nz,C\n", "?column=Notes=title", "[1,2]"},
		{"a key that is added", "Title\nA\nB\n", sheet, "", "[1,2]"},
		{"a key that is dropped", sheet, "Title\nA\nB\n", "", "[0,2]"},
		{"keys that lost their zeros", "ID,Title\n007,A\n", "ID,Title\n7,A\n", "", "[0,1]"},
		{"a title edited at the source", sheet, "ID,Title\n1,A\n2,B\n3,Other\n4,D\n", "", "[1,3]"},
		{"a description edited at the source", "Title,Notes\nA,x\nB,y\n", "Title,Notes\nA,x\nB,z\n", "", "[0,2]"},
		{"another sheet", sheet, "ID,Title\n1,X\n2,Y\n3,Z\n", "", "[3,0]"},
		{"a lookalike that is skipped", sheet, "ID,Title\n1,X\n", "?lookalikes=skip", "[0,1]"},
		{"a lookalike that is added", sheet, "ID,Title\n1,X\n", "?lookalikes=add", "[1,0]"},
		{"another tracker", jira, sampleFile(t, "linear.csv"), "", "[3,0]"},
		{"another Jira site", jira, strings.ReplaceAll(jira, ",1000", ",2000"), "", "[4,0]"},
		{"one Jira issue renamed", jira, "Summary,Issue key,Issue id\nOther,SHOP-1,10001\n", "", "[0,1]"},
		{"another repository", github, strings.ReplaceAll(github, "acme/shop", "acme/site"), "", "[2,0]"},
		{"fewer fields", github, `[{"number":2,"title":"Crash on start"}]`, "", "[0,1]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			lead := anotherProject(lead.For(t))
			lead.OK(importFile, c.first)
			Equal(t, addedAndKnown(lead.OK(importFile+c.query, c.second)), c.want)
			for _, file := range []string{c.first, c.second} {
				Equal(t, lead.OK(importFile+c.query, file).Get("data.added").Int(), 0)
			}
		})
	}
	lead.OK(importFile, sheet)
	Has(t, lead.Refused(invalid, importFile, "ID,Title\n1,X\n"), "Row 2 has the key or the title that PAY-1 was imported with")
}

func TestImportsAtOnceAddEachRowOnceAndKeepEdits(t *testing.T) {
	w, lead := newProject(t)
	member := lead.Admit(w.Account("globex"), "member")
	var imports []<-chan Reply
	for _, who := range []Caller{lead, member, lead, member} {
		imports = append(imports, Later(func() Reply { return who.Do(importFile, "Title\nA\nB\n") }))
	}
	for _, reply := range imports {
		Equal(t, Receive(t, reply).Status, http.StatusOK)
	}
	w.SQL(`UPDATE projects.tickets SET title = 'Mine', status = 'cancelled' WHERE number = 1`)
	lead.OK(importFile, "Title\nA\nB\n")
	Equal(t, ticketsAs(lead, "title,status"), []string{`["Mine","cancelled"]`, `["B","backlog"]`})
}

func TestACompleteRowNeedsTheBriefAndCanBeHandedIn(t *testing.T) {
	_, lead := newProject(t)
	const file = "Title,Type,Description,Risk,Files,Acceptance criteria,Definition of done,Verification,Status\n" +
		`Retry,Bug,It fails.,Shared state,"a.go, b/*.{go,md}","- It retries` + "\n" + `- [ ] It logs",` +
		`The sender retries twice.,go test ./...,In review`
	lead.Refused("BRIEF_REQUIRED", importFile, file)
	lead.OK(patchBrief, J{"scope": "Payments"})
	lead.OK(importFile, file)
	Equal(t, ticketsAs(lead, "draft,status,riskClass,expectedFiles,acceptanceCriteria.#.title"),
		[]string{`[false,"backlog","shared-state",["a.go","b/*.{go,md}"],["It retries","It logs"]]`})
	lead.Pair("builder", "generator").HandIn("PAY-1")
	Equal(t, ticketsAs(lead, "status"), []string{`["in_review"]`})
}

func TestWhoMayImportAndWhatMayNotBeImported(t *testing.T) {
	volume := &disk.Disk{Path: t.TempDir()}
	w := Start(t, func(c *server.Config) { c.Disk = volume })
	lead := anotherProject(w.Account("acme"))
	agent, viewer := lead.Pair("builder", "generator"), lead.Admit(w.Account("globex"), "viewer")
	for _, who := range []Caller{agent, viewer} {
		who.Refused("FORBIDDEN", importFile+"?dryRun=true", "Title\nA\n")
		who.Refused("FORBIDDEN", importFile, "Title\nA\n")
	}
	viewer.OK(exportTickets, nil)

	dead := agent.Token[:len(agent.Token)-4] + "0000"
	leaky, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().
		String("Title,Other\nA," + dead + "\nB," + agent.Token + "\nC," + dead)
	Check(t, err)
	for _, query := range []string{"", "?dryRun=true"} {
		Has(t, lead.Refused("SECRET_REFUSED", importFile+query, leaky), "Row 3: ")
	}
	lead.Refused("SECRET_REFUSED", importFile+"?linkPrefix=https://t.example/"+agent.Token, "ID,Title\n1,A\n")

	usage, err := volume.Usage()
	Check(t, err)
	volume.Promise(usage.Total)
	lead.Refused("DISK_FULL", importFile, "Title\nA\n")
	Equal(t, w.Count(`SELECT count(*) FROM projects.tickets`), 0)
}

func TestALargeImportReportsProgressAndIsSearchableBeforeAndAfterItIsIndexed(t *testing.T) {
	w, lead := newProject(t)
	file := "Title,Description\n"
	for i := range 600 {
		file += fmt.Sprintf("Row %d,%s\n", i, strings.Repeat("x", 4200))
	}
	var reports []api.Progress
	ctx := api.WithProgress(t.Context(), func(p api.Progress) { reports = append(reports, p) })
	client := wire.In(lead.Client(), lead.Header.Get(wire.ProjectHeader))
	imported, err := wire.Import.Do(ctx, client, wire.ImportRequest{Upload: api.Upload{File: []byte(file + "Quagga,\n")}})
	Check(t, err)
	Equal(t, imported.LastKey, "PAY-601")
	Equal(t, reports[0], api.Progress{Total: 601})
	Equal(t, reports[1].Done > 0, true)

	found := func() string { return lead.OK("GET /api/mesh/search?q=quagga", nil).Get("data.tickets.#.key").Raw }
	Equal(t, found(), `["PAY-601"]`)
	service := projects.New(t.Context(), projects.Config{Config: rest.Config{DB: w.DB.Projects}})
	Eventually(t, "all are indexed", func() bool {
		Check(t, service.Sweep(t.Context()))
		return w.Count(`SELECT count(*) FROM projects.ticket_runs WHERE pending`) == 0
	})
	Equal(t, w.Count(`SELECT count(*) FROM projects.ticket_runs WHERE 'gga' = ANY (runs)`), 1)
	Equal(t, found(), `["PAY-601"]`)
}
