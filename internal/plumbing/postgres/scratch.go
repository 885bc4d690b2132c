package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
)

// EmptyTemplate is the database from which PostgreSQL makes an empty one.
const EmptyTemplate = "template1"

// Scratch makes a copy of the template database on the server at a postgres:// URL. It returns its URL, and a function that drops it.
func Scratch(ctx context.Context, serverURL, template string) (scratchURL string, drop func() error, err error) {
	u, err := url.Parse(strings.TrimSpace(serverURL))
	if err != nil || u.Scheme == "" {
		return "", nil, errBadURL
	}
	name := "meshdeck_scratch_" + strings.ToLower(rand.Text())
	admin := u.String()
	run := func(ctx context.Context, statement string) error {
		conn, err := pgx.Connect(ctx, admin)
		if err != nil {
			return rootCause(err)
		}
		_, err = conn.Exec(ctx, statement)
		return errors.Join(err, conn.Close(ctx))
	}
	if err := run(ctx, "CREATE DATABASE "+name+" TEMPLATE "+template); err != nil {
		return "", nil, fmt.Errorf("cannot make a throw-away database (%w): check --database-url, or leave it out", err)
	}
	query := u.Query()
	query.Del("dbname")
	u.Path, u.RawQuery = "/"+name, query.Encode()
	return u.String(), func() error { return run(context.WithoutCancel(ctx), "DROP DATABASE "+name+" WITH (FORCE)") }, nil
}
