package projects

import (
	"cmp"
	"regexp"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
)

var (
	testTool = regexp.MustCompile(`(?i)^(run_?)?tests?$`)
	editTool = regexp.MustCompile(`(?i)edit|write|patch|replace|create|delete`)
	readTool = regexp.MustCompile(`(?i)read|grep|glob|search|find|list|view|fetch`)
)

// toolResult is the fields that AI tools commonly report, under their several names.
type toolResult struct {
	Tool, Name, ToolName string
	SnakeName            string `json:"tool_name"`
	toolInput
	Input                           toolInput
	SnakeInput                      toolInput `json:"tool_input"`
	Output, Stdout, Result, Content string
	ExitCode                        *int
	SnakeExit                       *int `json:"exit_code"`
	IsError                         bool
	SnakeError                      bool `json:"is_error"`
}

type toolInput struct {
	Command, File, Path string
	FilePath            string `json:"file_path"`
}

func (in toolInput) file() string { return cmp.Or(in.FilePath, in.File, in.Path) }

// classify turns a raw tool result into a ledger entry, unless it says nothing. Only a test's own output is kept.
func classify(raw []byte, verification string) (entry wire.Entry, ok bool) {
	var r toolResult
	if json.Unmarshal(raw, &r.Output) != nil {
		// A field of another shape is skipped, and the rest are still read.
		_ = json.Unmarshal(raw, &r)
	}
	tool := cmp.Or(r.Tool, r.Name, r.ToolName, r.SnakeName)
	line := readShellLine(api.UnixLines(cmp.Or(r.Command, r.Input.Command, r.SnakeInput.Command)), verification)
	output := strings.TrimSpace(withoutColour(api.UnixLines(cmp.Or(r.Output, r.Stdout, r.Result, r.Content))))
	if entry.FileRef = cmp.Or(r.file(), r.Input.file(), r.SnakeInput.file()); checkFile("", &entry.FileRef) != nil {
		entry.FileRef = ""
	}
	heading := cmp.Or(line.shown, strings.TrimSpace(tool+" "+entry.FileRef))
	exit := cmp.Or(r.ExitCode, r.SnakeExit)
	failed := r.IsError || r.SnakeError || (exit != nil && *exit != 0)
	switch {
	case line.tests || testTool.MatchString(tool) || (heading == "" && totals.MatchString(output)):
		entry.Type, entry.Result = wire.Tested, resultOf(output)
		if failed {
			entry.Result = wire.Failed
		} else if exit != nil && !line.masksExit {
			entry.Result = wire.Passed
		}
	case failed:
		entry.Type, heading = wire.Finding, "Failed: "+heading
	case editTool.MatchString(tool):
		entry.Type = wire.Changed
	case readTool.MatchString(tool) || line.reads:
		entry.Type = wire.Finding
	default:
		entry.Type = wire.Progress
	}
	switch {
	case output == "":
	case entry.Type != wire.Tested:
		output = notKept
	case line.opaque || heading == "":
		output = onlyTotals(output)
	}
	entry.Content = abridge(strings.TrimSpace(hideValuesInCommand(heading) + "\n" + hideValues(output)))
	return entry, entry.Content != ""
}

// abridge keeps both ends of a long output, since the command comes first and its verdict last.
func abridge(text string) string {
	const gap = "\n…\n"
	runes := []rune(text)
	if len(runes) <= maxText {
		return text
	}
	half := (maxText - len(gap)) / 2
	return string(runes[:half]) + gap + string(runes[len(runes)-half:])
}
