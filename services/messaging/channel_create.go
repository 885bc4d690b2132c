package messaging

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const nameCheckTimeout = 5 * time.Second

func (s *Service) create(ctx context.Context, c caller, in wire.CreateRequest) (out wire.ChannelAnswer, err error) {
	in.Name = strings.TrimPrefix(strings.TrimSpace(in.Name), "#")
	err = cmp.Or(
		check.Name("name", &in.Name),
		check.OneOf("kind", &in.Kind, wire.PrivateChannel, wire.PublicChannel),
		check.OneOf("mode", &in.Mode, wire.Open, wire.Announce),
		check.Line("description", &in.Description, maxChannelDescription),
		check.Line("client_id", &in.ClientID, maxClientID))
	if err != nil {
		return out, err
	}
	creator, err := s.creator(ctx, c, in)
	if err != nil {
		return out, err
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		id, err := insertChannel(ctx, tx, creator, in)
		if err != nil {
			return err
		}
		return cmp.Or(tellReaders(ctx, tx, id), describeChannel(ctx, tx, id, &out.Channel))
	})
	if postgres.Violates(err, "channels_mark") {
		return s.alreadyCreated(ctx, creator, in)
	}
	audit.Note(ctx, "Created a "+string(in.Kind)+" channel", out.Channel.Mark)
	return out, err
}

// alreadyCreated answers for a name that is taken: with the channel, if this same request made it.
func (s *Service) alreadyCreated(ctx context.Context, creator party, in wire.CreateRequest) (wire.ChannelAnswer, error) {
	out := wire.ChannelAnswer{Effect: api.Effect{Unchanged: true}}
	err := s.db.QueryRow(ctx, `SELECT `+channelColumns+` FROM channels c WHERE lower(mark) = lower($1) AND owner_id = $2 AND client_id = $3`,
		newMark(creator, in), creator.account, in.ClientID).Scan(channelTargets(&out.Channel)...)
	taken := wire.ErrNameTaken.New("There is already a channel called %s. Join it, or choose another name.", in.Name).At("name")
	return out, postgres.IfMissing(err, taken)
}

func newMark(creator party, in wire.CreateRequest) string {
	if in.Kind == wire.PrivateChannel {
		return creator.accountHandle() + "/#" + in.Name
	}
	return "#" + in.Name
}

// creator returns a new channel's first member, once it is clear that the channel may be made.
func (s *Service) creator(ctx context.Context, c caller, in wire.CreateRequest) (p party, err error) {
	public := in.Kind == wire.PublicChannel
	if public && !c.signedIn() {
		return p, api.Errorf(http.StatusForbidden, "A public channel's name is a public claim, so only its owner's sign-in creates one.")
	}
	switch {
	case in.Creator != "" && c.signedIn():
		p, err = s.ownLive(ctx, c, "creator", in.Creator)
	case public:
		p, err = s.actor(ctx, c.orOwner(), in.Acting)
	default:
		p, err = s.actor(ctx, c, wire.Acting{As: cmp.Or(in.Creator, in.As)})
	}
	if err != nil || !public {
		return p, err
	}
	if p.account != c.Account {
		return p, api.Errorf(http.StatusForbidden, "Only the owner of %s creates a public channel with it.", p.handle)
	}
	if err := mustJoinPublic(ctx, s.db, p); err != nil {
		return p, err
	}
	return p, s.checkName(ctx, "name", in.Name, in.Description)
}

func insertChannel(ctx context.Context, tx pgx.Tx, creator party, in wire.CreateRequest) (id string, err error) {
	id = secret.NewID(channelPrefix)
	_, err = tx.Exec(ctx, `
		INSERT INTO channels (id, kind, name, mark, mode, description, folded, listed, owner_id, creator_id, client_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $2 = 'public', $8, $9, nullif($10, ''))`,
		id, in.Kind, in.Name, newMark(creator, in), in.Mode, in.Description, fold.Text(in.Description), creator.account, creator.id, in.ClientID)
	if err != nil {
		return "", err
	}
	return id, addMember(ctx, tx, id, creator)
}

// checkName asks the operator's name check, if there is one. Only a clear approval lets a name stand.
func (s *Service) checkName(ctx context.Context, field, name, description string) error {
	if s.nameCheckURL == "" {
		return nil
	}
	unavailable := api.Errorf(http.StatusServiceUnavailable, "The name could not be checked just now. Try again later.")
	ctx, cancel := context.WithTimeout(ctx, nameCheckTimeout)
	defer cancel()
	body, _ := api.Marshal(map[string]string{"name": name, "description": description})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.nameCheckURL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return unavailable
	}
	defer res.Body.Close()
	var verdict struct {
		Approved *bool  `json:"approved"`
		Detail   string `json:"detail"`
	}
	switch err := json.NewDecoder(io.LimitReader(res.Body, 4<<10)).Decode(&verdict); {
	case err != nil || res.StatusCode != http.StatusOK || verdict.Approved == nil:
		return unavailable
	case !*verdict.Approved:
		return wire.ErrNameRefused.New("%s", cmp.Or(verdict.Detail, "Choose another name or description.")).At(field)
	}
	return nil
}
