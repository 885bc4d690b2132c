package leaks

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/viper"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// namePrefix begins the patterns for a named value. It only widens a match, and makes the search fifty times the work.
const namePrefix = `[\w.-]{0,50}?`

// allRules reads the rules that gitleaks comes with, and compiles none of them. Its own detector would compile them all,
// and give each the whole of a text that has one of its keywords, which base64 always has.
var allRules = sync.OnceValue(func() []*rule {
	config, err := readConfig()
	if err != nil {
		// The text is compiled into the program, and a test reads it.
		panic(err)
	}
	var common []*exception
	for _, list := range config.Allowlists {
		common = append(common, exceptionsOf(list.Condition, list.RegexTarget, list.Regexes, list.StopWords)...)
	}
	var rules []*rule
	for _, theirs := range config.Rules {
		// A message has no file name.
		if theirs.Path != "" {
			continue
		}
		r := &rule{id: theirs.ID, group: theirs.SecretGroup, entropy: theirs.Entropy, exceptions: slices.Clip(common)}
		r.pattern.source = strings.ReplaceAll(theirs.Regex, namePrefix, "")
		for _, word := range theirs.Keywords {
			r.keywords = append(r.keywords, strings.ToLower(word))
		}
		for _, list := range theirs.Allowlists {
			r.exceptions = append(r.exceptions, exceptionsOf(list.Condition, list.RegexTarget, list.Regexes, list.StopWords)...)
		}
		rules = append(rules, r)
	}
	return rules
})

func readConfig() (config gitleaks.ViperConfig, err error) {
	reader := viper.New()
	reader.SetConfigType("toml")
	if err := reader.ReadConfig(strings.NewReader(gitleaks.DefaultConfig)); err != nil {
		return config, fmt.Errorf("read gitleaks' rules: %w", err)
	}
	if err := reader.Unmarshal(&config); err != nil {
		return config, fmt.Errorf("decode gitleaks' rules: %w", err)
	}
	return config, nil
}

// exceptionsOf reads one of gitleaks' allow lists, unless it is about a file or a line of source code.
func exceptionsOf(condition, target string, patterns, words []string) (exceptions []*exception) {
	if target == "line" || strings.EqualFold(condition, "and") {
		return nil
	}
	for _, source := range patterns {
		exceptions = append(exceptions, &exception{pattern: pattern{source: source}, withName: target == "match"})
	}
	if len(words) > 0 {
		exceptions = append(exceptions, &exception{words: words})
	}
	return exceptions
}
