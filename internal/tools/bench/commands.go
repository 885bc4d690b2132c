package main

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
)

// command runs an operator's command on the stage's data, as a step, and returns its last line.
func (st *stage) command(s *script, args ...string) (line string) {
	s.try(func() (err error) {
		line, err = st.program.Run(s.ctx, slices.Concat(args, []string{"--data-dir", st.dataDir})...)
		return err
	})
	return line
}

func (st *stage) commandTarget(name string, last input[[]string]) target {
	return timed("command "+name, "", last, func(ctx context.Context, last []string) error {
		s := &script{ctx: ctx}
		st.command(s, append(strings.Fields(name), last...)...)
		return s.err
	})
}

func (st *stage) commandTargets(s *script) []target {
	const login = "umbrella"
	st.command(s, "account", "add", login)
	none, who := always([]string{}), []string{login}
	account := func(verb string) func(*script) { return func(s *script) { st.command(s, "account", verb, login) } }
	return []target{
		st.commandTarget("version", none),
		st.commandTarget("account list", none),
		st.commandTarget("account link", always(who)),
		st.commandTarget("account token", always(who)),
		st.commandTarget("account suspend", after(account("reinstate"), who)),
		st.commandTarget("account reinstate", after(account("suspend"), who)),
		st.commandTarget("account add", func(*script) []string { return []string{newName()} }),
	}
}

// newName suits an account, an agent or a channel.
func newName() string { return "n" + strings.ToLower(rand.Text()[:12]) }
