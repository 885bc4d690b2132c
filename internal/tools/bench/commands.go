package main

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
)

// command runs an operator's command on the fixture's data, as a step, and returns its last line.
func (f *fixture) command(s *script, args ...string) (line string) {
	s.try(func() (err error) {
		line, err = f.program.Run(s.ctx, slices.Concat(args, []string{"--data-dir", f.dataDir})...)
		return err
	})
	return line
}

func (f *fixture) commandTarget(name string, last input[[]string]) target {
	return timed("command "+name, "", last, func(ctx context.Context, last []string) error {
		s := &script{ctx: ctx}
		f.command(s, append(strings.Fields(name), last...)...)
		return s.err
	})
}

func (f *fixture) commandTargets(s *script) []target {
	const login = "soylent"
	f.command(s, "account", "add", login)
	none, who := always([]string{}), []string{login}
	account := func(verb string) func(*script) { return func(s *script) { f.command(s, "account", verb, login) } }
	return []target{
		f.commandTarget("version", none),
		f.commandTarget("account list", none),
		f.commandTarget("account link", always(who)),
		f.commandTarget("account token", always(who)),
		f.commandTarget("account suspend", after(account("reinstate"), who)),
		f.commandTarget("account reinstate", after(account("suspend"), who)),
		f.commandTarget("account add", func(*script) []string { return []string{newName()} }),
	}
}

// newName suits an account, an agent or a channel.
func newName() string { return "n" + strings.ToLower(rand.Text()[:12]) }
