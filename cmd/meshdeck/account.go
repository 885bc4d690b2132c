package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
	"github.com/meshdeck/meshdeck/services/identity"
	"github.com/meshdeck/meshdeck/store"
)

type accountCommand struct {
	Add       addCommand       `cmd:"" help:"Create an account, and print a link at which its owner chooses a password."`
	Link      linkCommand      `cmd:"" help:"Print a new such link: the way back from a lost password, passkey or phone."`
	Token     tokenCommand     `cmd:"" help:"Print a personal token with the owner's full powers on both APIs."`
	List      listCommand      `cmd:"" help:"List the accounts."`
	Suspend   suspendCommand   `cmd:"" help:"Refuse every sign-in, token and key of an account."`
	Reinstate reinstateCommand `cmd:"" help:"Let a suspended account's tokens and keys work again."`
	Admin     adminCommand     `cmd:"" help:"Make an account an administrator, who does all this in the dashboard."`
}

// accountArgument is the argument of a command about one account.
type accountArgument struct {
	Handle string `arg:"" help:"The account's handle."`
}

// withAccount runs use on the named account.
func (a accountArgument) withAccount(
	ctx context.Context, where *storage, use func(*server.Database, identity.Account) error,
) error {
	return where.withData(ctx, func(db *server.Database) error {
		account, err := db.Accounts().Find(ctx, a.Handle)
		if err != nil {
			return err
		}
		return use(db, account)
	})
}

type (
	addCommand       struct{ accountArgument }
	linkCommand      struct{ accountArgument }
	tokenCommand     struct{ accountArgument }
	listCommand      struct{}
	suspendCommand   struct{ accountArgument }
	reinstateCommand struct{ accountArgument }
	adminCommand     struct{ accountArgument }
)

func (c addCommand) Run(ctx context.Context, where *storage) error {
	// With no data folder, opening the database says what is wrong.
	dir, _ := where.dirPath()
	if dir != "" && where.requireData() != nil {
		fmt.Fprintf(os.Stderr, "Starting a new installation in %s. For a server that exists, pass its --data-dir or --database-url.\n", dir)
	}
	return where.withDatabase(ctx, forCommand, func(db *server.Database, _ <-chan error) error {
		account, err := db.Accounts().Add(ctx, c.Handle)
		if err != nil {
			return err
		}
		return printLink(ctx, db, account)
	})
}

func (c linkCommand) Run(ctx context.Context, where *storage) error {
	return c.withAccount(ctx, where, func(db *server.Database, account identity.Account) error {
		return printLink(ctx, db, account)
	})
}

// Notes go to standard error, so that a script captures only the link or the token.
func printLink(ctx context.Context, db *server.Database, account identity.Account) error {
	origin, err := store.Origin(ctx, db.Dashboard)
	if err != nil {
		return err
	}
	link, err := db.Accounts().Link(ctx, account, identity.ChoosePassword)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "%s chooses a password at this link. It works once, within %.0f hours:\n",
		account.Login, identity.LinkLife.Hours())
	fmt.Println(cmp.Or(origin, "http://"+defaultAddress) + link)
	return nil
}

func (c tokenCommand) Run(ctx context.Context, where *storage) error {
	return c.withAccount(ctx, where, func(db *server.Database, account identity.Account) error {
		token, err := db.Accounts().PersonalToken(ctx, account)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "This token can do all that %s can, and is shown only now:\n", account.Login)
		fmt.Println(token)
		return nil
	})
}

func (listCommand) Run(ctx context.Context, where *storage) error {
	return where.withData(ctx, func(db *server.Database) error {
		accounts, err := db.Accounts().List(ctx)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "HANDLE\tSTATE\tCREATED")
		for _, account := range accounts {
			created := account.CreatedAt.Format(time.DateOnly)
			if account.EarlierLogin != "" {
				created += "\t(was " + account.EarlierLogin + ")"
			}
			if account.Administrator {
				created += "\tadministrator"
			}
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", account.Login, stateOf(account), created)
		}
		return table.Flush()
	})
}

func stateOf(account identity.Account) string {
	switch {
	case account.Suspended:
		return "suspended"
	case account.Lapsed:
		return "lapsed"
	case account.Company:
		return "company sign-in"
	case !account.HasPassword && !account.HasPasskey:
		return "no password yet"
	}
	return "active"
}

func (c suspendCommand) Run(ctx context.Context, where *storage) error {
	return c.set(ctx, where, (*identity.Accounts).SetSuspended, true, "suspended")
}

func (c reinstateCommand) Run(ctx context.Context, where *storage) error {
	return c.set(ctx, where, (*identity.Accounts).SetSuspended, false, "active")
}

func (c adminCommand) Run(ctx context.Context, where *storage) error {
	return c.set(ctx, where, (*identity.Accounts).SetAdministrator, true, "an administrator")
}

// accountSwitch turns something about an account on or off.
type accountSwitch func(*identity.Accounts, context.Context, identity.Account, bool) (api.Effect, error)

func (a accountArgument) set(ctx context.Context, where *storage, turn accountSwitch, on bool, state string) error {
	return a.withAccount(ctx, where, func(db *server.Database, account identity.Account) error {
		effect, err := turn(db.Accounts(), ctx, account, on)
		if err != nil {
			return err
		}
		if effect.Unchanged {
			state += " already"
		}
		fmt.Printf("%s is %s.\n", account.Login, state)
		return nil
	})
}
