package projects

import (
	"path"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// longestLine bounds the work of parsing, and how deep a line can nest.
const longestLine = 8 << 10

// These match one command's words, with a space between them.
var (
	testCommand = regexp.MustCompile(`(?i)^((npx|bunx|uv run|poetry run|bundle exec|python3? -m) )?` +
		`(pytest|unittest|vitest|jest|mocha|rspec|phpunit|ctest|tox|` +
		`(go|cargo|make|mix|dotnet|mvn|\S*gradlew?|deno|playwright|(npm|pnpm|yarn|bun)( run)?) test)\b`)
	// silentCommand prints nothing of its own, or only part of what is piped to it.
	silentCommand = regexp.MustCompile(`^(true|(head|tail)( -n ?\+?\d+| -\d+)?)$`)
	readCommand   = regexp.MustCompile(`^(sudo )?(\S*/)?(cat|bat|tac|head|tail|less|more|nl|sed|awk|jq|[ef]?grep|rg|diff|strings|` +
		`xxd|base64|env|printenv|git (diff|show|grep|blame))( |$)`)
	// namesFiles is a command whose arguments are only options and paths.
	namesFiles = regexp.MustCompile(`^(cd|cat|head|tail|less|ls|diff|git (diff|show|status)|go (build|vet))( |$)`)
	// publicPart is as much of any other command as cannot be a file's text or a password.
	publicPart = regexp.MustCompile(`^((git|go|make|cargo|npm|pnpm|yarn|docker)( run)? [a-z][\w:-]*( |$)|[\w./-]+( |$))`)
)

// shellLine is what can be told of a line that an agent ran.
type shellLine struct {
	// shown is the line without its variables' values, its here-documents, or any argument that may be a secret.
	shown string
	// tests and reads say that one of its commands does.
	tests, reads bool
	// opaque says that it may print something besides a test's output. Whatever is not recognised is opaque.
	opaque bool
	// masksExit says that it can succeed though one of its commands failed.
	masksExit bool
	// testCommands are those that a known runner ran, and directory is the last that it changed to.
	testCommands []string
	directory    string

	verification string
}

// readShellLine parses a line. Verification is the ticket's command, which counts as a test.
func readShellLine(text, verification string) shellLine {
	line := shellLine{verification: verification, tests: runs(text, verification)}
	if len(text) <= longestLine {
		if file, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err == nil {
			line.shown = line.statements(file.Stmts)
			return line
		}
	}
	line.shown, line.opaque, line.masksExit = "A shell command", true, true
	return line
}

var (
	commandStart = regexp.MustCompile(`(^|[;&\n])\s*$`)
	commandEnd   = regexp.MustCompile(`^($|[\s;&|>])`)
)

// runs reports whether a shell line holds this command as one of its own.
func runs(line, command string) bool {
	before, after, found := strings.Cut(line, command)
	return command != "" && found && commandStart.MatchString(before) && commandEnd.MatchString(after)
}

func (l *shellLine) statements(list []*syntax.Stmt) string {
	var shown []string
	for _, statement := range list {
		shown = append(shown, l.statement(statement))
	}
	l.masksExit = l.masksExit || len(list) > 1
	return strings.Join(shown, "; ")
}

func (l *shellLine) statement(s *syntax.Stmt) string {
	l.masksExit = l.masksExit || s.Negated || s.Background
	for _, redirect := range s.Redirs {
		_, plain := plainWord(redirect.Word)
		writes := redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut || redirect.Op == syntax.DplOut ||
			redirect.Op == syntax.RdrAll
		l.opaque = l.opaque || !plain || !writes
	}
	switch command := s.Cmd.(type) {
	case *syntax.CallExpr:
		return l.call(command)
	case *syntax.BinaryCmd:
		l.masksExit = l.masksExit || command.Op != syntax.AndStmt
		return l.statement(command.X) + " " + command.Op.String() + " " + l.statement(command.Y)
	case *syntax.Subshell:
		return "(" + l.statements(command.Stmts) + ")"
	}
	// A loop, a condition or the like is looked into only for what it runs.
	l.opaque, l.masksExit = true, true
	syntax.Walk(s, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			l.call(call)
		}
		return true
	})
	return hidden
}

func (l *shellLine) call(c *syntax.CallExpr) string {
	var variables string
	for _, variable := range c.Assigns {
		_, plain := plainWord(variable.Value)
		l.opaque = l.opaque || !plain || variable.Array != nil
		variables += variable.Name.Value + "=" + hidden + " "
	}
	var words []string
	for _, argument := range c.Args {
		word, plain := plainWord(argument)
		words, l.opaque = append(words, word), l.opaque || !plain
	}
	command := strings.Join(words, " ")
	// The ticket's own script is trusted as a test runner is.
	script := strings.HasPrefix(command, "./") && runs(l.verification, command)
	switch {
	case testCommand.MatchString(command):
		l.tests, l.testCommands = true, append(l.testCommands, command)
	case len(words) == 2 && words[0] == "cd":
		l.directory = path.Clean(words[1])
	case script && l.tests, silentCommand.MatchString(command):
	default:
		l.opaque, l.reads = true, l.reads || readCommand.MatchString(command)
		if public := publicPart.FindString(command); public != command && !namesFiles.MatchString(command) && command != l.verification {
			command = public + hidden
		}
	}
	return strings.TrimSpace(variables + command)
}

// plainWord returns a word that stands for itself: nothing is put in its place, and it cannot be a script of its own.
func plainWord(word *syntax.Word) (text string, plain bool) {
	if word == nil {
		return "", true
	}
	for _, part := range word.Parts {
		if quoted, ok := part.(*syntax.DblQuoted); ok && len(quoted.Parts) == 1 {
			part = quoted.Parts[0]
		}
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		default:
			return hidden, false
		}
	}
	if strings.ContainsAny(text, " \t\n") {
		return hidden, false
	}
	return text, true
}
