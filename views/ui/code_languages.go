package ui

import (
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

// languages are the labels that are highlighted. A lexer stays in memory once it is used, so a stranger may not name all of chroma's.
// Markdown's is left out, since it would call any other.
var languages = []string{
	"bash", "c", "c#", "c++", "console", "cpp", "csharp", "css", "dart", "diff", "docker", "dockerfile", "elixir", "go", "golang",
	"graphql", "hcl", "html", "ini", "java", "javascript", "js", "json", "jsonl", "jsx", "kotlin", "lua", "make", "makefile", "php",
	"powershell", "proto", "protobuf", "py", "python", "r", "rb", "rs", "ruby", "rust", "scala", "sh", "shell", "sql", "swift",
	"terraform", "tf", "toml", "ts", "tsx", "typescript", "xml", "yaml", "zig", "zsh",
}

// otherNames are labels that chroma would find only by trying every lexer's file patterns, or not at all.
var otherNames = map[string]string{"yml": "yaml", "patch": "diff", "cs": "csharp", "kt": "kotlin", "jsonc": "json", "postgresql": "sql"}

// lexerFor goes by a label's first word. With no label, it knows only a diff.
func lexerFor(label, source string) chroma.Lexer {
	name, _, _ := strings.Cut(strings.ToLower(label), " ")
	if name == "" && isDiff(source) {
		name = "diff"
	}
	if usual, ok := otherNames[name]; ok {
		name = usual
	}
	if !slices.Contains(languages, name) {
		return nil
	}
	return lexers.Get(name)
}

func isDiff(source string) bool {
	_, second, _ := strings.Cut(source, "\n")
	return strings.HasPrefix(source, "diff --git ") || strings.HasPrefix(source, "@@ -") ||
		strings.HasPrefix(source, "--- ") && strings.HasPrefix(second, "+++ ")
}

// look is the element around a token. Its tags are as short as can be, since each is sent with the message.
type look struct{ open, end string }

func lookOf(token chroma.TokenType) look {
	switch {
	case token == chroma.GenericInserted:
		return look{"<ins>", "</ins>"}
	case token == chroma.GenericDeleted:
		return look{"<del>", "</del>"}
	case token == chroma.KeywordConstant, token.InSubCategory(chroma.LiteralNumber):
		return look{`<b class="t3">`, "</b>"}
	case token.InCategory(chroma.Keyword), token == chroma.OperatorWord, token == chroma.CommentPreproc:
		return look{"<b>", "</b>"}
	case token.InCategory(chroma.Comment), token == chroma.GenericHeading, token == chroma.GenericPrompt:
		return look{"<i>", "</i>"}
	case token.InSubCategory(chroma.LiteralString):
		return look{"<u>", "</u>"}
	case token == chroma.NameFunction, token == chroma.NameClass, token == chroma.NameTag, token == chroma.NameAttribute,
		token == chroma.NameDecorator, token == chroma.GenericSubheading:
		return look{"<var>", "</var>"}
	}
	return look{}
}
