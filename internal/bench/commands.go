package main

import (
	"context"
	"strings"
)

func (st *stage) commandTargets(context.Context) (all []target, err error) {
	for _, args := range [][]string{{"version"}, {"account", "list"}, {"account", "link", "acme"}} {
		all = append(all, target{name: "command " + strings.Join(args, " "), call: func(ctx context.Context, _ int) error {
			_, err := st.program.Run(ctx, append(args, "--data-dir", st.dataDir)...)
			return err
		}})
	}
	return all, nil
}
