package projects

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
)

var (
	// readCommand leaves out what follows a single pipe, which reads another command's output.
	readCommand = regexp.MustCompile(`(^|[;\n(]|&&|\|\|)\s*(sudo\s+)?(cat|bat|head|tail|less|more|nl|sed|awk|jq|[ef]?grep|rg|diff|git\s+(diff|show|grep|blame))\s`)
	testCommand = regexp.MustCompile(`(?i)(^|[;&|\n]\s*)(\w+=\S*\s+)*((npx|bunx|uv run|poetry run|bundle exec|python3? -m)\s+)?` +
		`(pytest|unittest|vitest|jest|mocha|rspec|phpunit|ctest|tox|(go|cargo|make|mix|dotnet|mvn|\S*gradlew?|deno|playwright|(npm|pnpm|yarn|bun)( run)?)\s+test)\b`)
	commandStart = regexp.MustCompile(`(^|[;&\n])\s*$`)
	commandEnd   = regexp.MustCompile(`^($|[\s;&|>])`)
	testTool     = regexp.MustCompile(`(?i)^(run_?)?tests?$`)
	testTotals   = regexp.MustCompile(`(?i)\b\d+ (tests? )?pass(ed|ing)\b`)
	failure      = regexp.MustCompile(`\bFAIL(ED)?\b|\b[1-9]\d* (tests? )?fail(ed|ing|ures?)\b`)
	editTool     = regexp.MustCompile(`(?i)edit|write|patch|replace|create|delete`)
	readTool     = regexp.MustCompile(`(?i)read|grep|glob|search|find|list|view|fetch`)
)

// toolResult is the fields that AI tools commonly report, under their several names.
type toolResult struct {
	Tool, Name, ToolName string
	SnakeName            string `json:"tool_name"`
	toolInput
	Input                           toolInput
	SnakeInput                      toolInput `json:"tool_input"`
	Output, Stdout, Result, Content string
	ExitCode                        int
	SnakeExit                       int `json:"exit_code"`
	IsError                         bool
	SnakeError                      bool `json:"is_error"`
}

type toolInput struct {
	Command, File, Path string
	FilePath            string `json:"file_path"`
}

func (in toolInput) file() string { return cmp.Or(in.FilePath, in.File, in.Path) }

// runs reports whether a shell line holds this command as one of its own.
func runs(line, command string) bool {
	before, after, found := strings.Cut(line, command)
	return found && commandStart.MatchString(before) && commandEnd.MatchString(after)
}

// classify turns a raw tool result into a ledger entry, unless it says nothing. A run that failed is never TESTED.
func classify(raw json.RawMessage, verification string) (entry wire.Entry, ok bool) {
	var r toolResult
	if json.Unmarshal(raw, &r.Output) != nil {
		// A field of another shape is skipped, and the rest are still read.
		_ = json.Unmarshal(raw, &r)
	}
	tool := cmp.Or(r.Tool, r.Name, r.ToolName, r.SnakeName)
	command := cmp.Or(r.Command, r.Input.Command, r.SnakeInput.Command)
	output := cmp.Or(r.Output, r.Stdout, r.Result, r.Content)
	if entry.FileRef = cmp.Or(r.file(), r.Input.file(), r.SnakeInput.file()); checkFile("", &entry.FileRef) != nil {
		entry.FileRef = ""
	}
	heading := cmp.Or(command, strings.TrimSpace(tool+" "+entry.FileRef))
	tests := runs(command, verification) || testCommand.MatchString(command) || testTool.MatchString(tool) || (heading == "" && testTotals.MatchString(output))
	edits, reads := editTool.MatchString(tool), readTool.MatchString(tool) || readCommand.MatchString(command+" ")
	switch {
	case r.ExitCode != 0 || r.SnakeExit != 0 || r.IsError || r.SnakeError || (tests && failure.MatchString(output)):
		entry.Type, heading = wire.Finding, "Failed: "+heading
	case tests:
		entry.Type = wire.Tested
	case edits:
		entry.Type = wire.Changed
	case reads:
		entry.Type = wire.Finding
	default:
		entry.Type = wire.Progress
	}
	// A file's text may hold secrets, and the ledger can never forget.
	if (edits || reads) && !tests {
		output = ""
	}
	entry.Content = abridge(strings.TrimSpace(api.UnixLines(heading + "\n" + output)))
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
