package postgres

import (
	"context"
	"strings"
)

// serverName begins the application name of the one connection that each running server keeps open.
const serverName = "meshdeck server "

// Servers returns, for each server that is running on the database, the words that it gave to NewBus.
func Servers(ctx context.Context, db DB) ([][]string, error) {
	names, err := Values[string](ctx, db, "list the running servers", `
		SELECT application_name FROM pg_stat_activity WHERE datname = current_database() AND starts_with(application_name, @prefix)`,
		Args{"prefix": serverName})
	if err != nil {
		return nil, err
	}
	var servers [][]string
	for _, name := range names {
		servers = append(servers, strings.Fields(strings.TrimPrefix(name, serverName)))
	}
	return servers, nil
}
