package core

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

func (s *Service) create(ctx context.Context, c Caller, in wire.CreateRequest) (wire.ChannelAnswer, error) {
	if err := checkCreate(&in); err != nil {
		return wire.ChannelAnswer{}, err
	}
	creator, err := s.findCreator(ctx, c, in)
	if err != nil {
		return wire.ChannelAnswer{}, err
	}
	if in.Kind == wire.PublicChannel {
		if err := s.mayCreatePublic(ctx, c, creator, in); err != nil {
			return wire.ChannelAnswer{}, err
		}
	}
	out, err := postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.ChannelAnswer, error) {
		id, err := insertChannel(ctx, tx, creator, in)
		if err != nil {
			return wire.ChannelAnswer{}, err
		}
		return announceChannel(ctx, tx, id)
	})
	if postgres.Violates(err, "channels_mark") {
		return alreadyCreated(ctx, s.db, creator, in)
	}
	if err != nil {
		return wire.ChannelAnswer{}, err
	}
	audit.Note(ctx, "Created a "+string(in.Kind)+" channel", out.Channel.Mark)
	return out, nil
}

func checkCreate(in *wire.CreateRequest) error {
	in.Name = strings.TrimPrefix(strings.TrimSpace(in.Name), "#")
	if err := check.Name("name", &in.Name); err != nil {
		return err
	}
	if err := check.OneOf("kind", &in.Kind, wire.PrivateChannel, wire.PublicChannel); err != nil {
		return err
	}
	if err := check.OneOf("mode", &in.Mode, wire.Open, wire.Announce); err != nil {
		return err
	}
	if err := check.Line("description", &in.Description, wire.MaxChannelDescription); err != nil {
		return err
	}
	return check.Line("client_id", &in.ClientID, wire.MaxClientID)
}

// findCreator returns a new channel's first member.
func (s *Service) findCreator(ctx context.Context, c Caller, in wire.CreateRequest) (Participant, error) {
	public := in.Kind == wire.PublicChannel
	switch {
	case public && !c.SignedIn():
		return Participant{}, api.Errorf(http.StatusForbidden,
			"A public channel's name is a public claim, so only its owner's sign-in creates one.")
	case in.Creator != "" && c.SignedIn():
		return findNamedCreator(ctx, s.db, c, in.Creator)
	}
	return s.Actor(ctx, c, wire.Acting{As: cmp.Or(in.Creator, in.As)})
}

// findNamedCreator finds any of the account's own, except that only the person puts the person in a channel.
func findNamedCreator(ctx context.Context, db postgres.DB, c Caller, as string) (Participant, error) {
	name, _ := splitActingName(as)
	creator, err := findOwnLive(ctx, db, c.Account, "creator", name)
	if err != nil {
		return Participant{}, err
	}
	if creator.Kind == wire.Human && c.Who != api.Owner {
		return Participant{}, api.Errorf(http.StatusForbidden,
			"An AI tool cannot make its person a channel's member. Leave out `creator`, or name a session or an agent.").At("creator")
	}
	return creator, nil
}

func (s *Service) mayCreatePublic(ctx context.Context, c Caller, creator Participant, in wire.CreateRequest) error {
	if creator.Account != c.Account {
		return api.Errorf(http.StatusForbidden, "Only the owner of %s creates a public channel with it.", creator.Handle)
	}
	if err := mayBeInPublic(ctx, s.db, creator); err != nil {
		return err
	}
	return checkPublicName(ctx, s.nameCheckURL, "name", publicName{Name: in.Name, Description: in.Description})
}

// alreadyCreated answers for a name that is taken: with the channel, if this same request created it.
func alreadyCreated(ctx context.Context, db postgres.DB, creator Participant, in wire.CreateRequest) (wire.ChannelAnswer, error) {
	channel, err := postgres.Row[wire.Channel](ctx, db, "find the channel that a request created", `
		SELECT details.* FROM channels c JOIN channel_details details USING (id)
		WHERE lower(c.mark) = lower(@mark) AND c.owner_id = @account AND c.client_id = @client_id`,
		postgres.Args{"mark": newMark(creator, in), "account": creator.Account, "client_id": in.ClientID})
	if err != nil {
		taken := wire.ErrNameTaken.New("There is already a channel called %s. Join it, or choose another name.", in.Name).At("name")
		return wire.ChannelAnswer{}, postgres.IfMissing(err, taken)
	}
	return wire.ChannelAnswer{Channel: channel, Effect: api.Effect{Unchanged: true}}, nil
}

func newMark(creator Participant, in wire.CreateRequest) string {
	if in.Kind == wire.PrivateChannel {
		return creator.AccountHandle() + "/#" + in.Name
	}
	return "#" + in.Name
}

func insertChannel(ctx context.Context, tx pgx.Tx, creator Participant, in wire.CreateRequest) (id string, err error) {
	id = secret.NewID(channelPrefix)
	err = postgres.Exec(ctx, tx, "create a channel", `
		INSERT INTO channels (id, kind, name, mark, mode, description, folded, listed, owner_id, creator_id, client_id)
		VALUES (@id, @kind, @name, @mark, @mode, @description, @folded, @kind = 'public', @owner, @creator, nullif(@client_id, ''))`,
		postgres.Args{
			"id": id, "kind": in.Kind, "name": in.Name, "mark": newMark(creator, in), "mode": in.Mode,
			"description": in.Description, "folded": fold.Text(in.Description),
			"owner": creator.Account, "creator": creator.ID, "client_id": in.ClientID,
		})
	if err != nil {
		return "", err
	}
	if err := addMember(ctx, tx, id, creator); err != nil {
		return "", err
	}
	return id, nil
}
