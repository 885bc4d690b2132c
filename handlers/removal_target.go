package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// removalTarget is what an address would remove.
type removalTarget struct {
	views.RemovalCreateData
	// fromCase is set when the address is a case's.
	fromCase *messaging.Case
}

// loadRemovalTarget reads any of the three addresses of a removal: a case's, an earlier removal's, or a message's in its channel.
func (r *Request) loadRemovalTarget(ctx context.Context) (removalTarget, error) {
	load := r.loadMessageTarget
	switch {
	case r.Param("case") != "":
		load = r.loadCaseTarget
	case r.Param("removal") != "":
		load = r.loadChangeTarget
	}
	target, err := load(ctx)
	if err != nil {
		return removalTarget{}, err
	}
	target.Action = views.ParseRemoveAction(r.Query.Get("what"))
	if target.Message == nil {
		target.Action = views.RemoveAccount
	}
	return target, nil
}

func (r *Request) loadCaseTarget(ctx context.Context) (removalTarget, error) {
	found, err := r.loadCase(ctx, r.Param("case"))
	if err != nil {
		return removalTarget{}, err
	}
	data := views.RemovalCreateData{Dossier: found.Detail.Dossier, Back: r.casePath(found.ID)}
	return removalTarget{RemovalCreateData: data, fromCase: &found}, nil
}

func (r *Request) loadChangeTarget(ctx context.Context) (removalTarget, error) {
	dossier, err := r.loadRemovalDossier(ctx)
	if err != nil {
		return removalTarget{}, err
	}
	return removalTarget{RemovalCreateData: views.RemovalCreateData{Dossier: dossier, Back: views.RemovalsPath}}, nil
}

// loadMessageTarget is for one message, or for its account's flood if the address gives the bounds of one.
func (r *Request) loadMessageTarget(ctx context.Context) (removalTarget, error) {
	message, _, err := r.loadAddressedMessage(ctx)
	if err != nil {
		return removalTarget{}, err
	}
	in := messaging.DossierRequest{Channel: message.Channel, Message: message.ID}
	since, through := r.Query.Get("since"), r.number("through")
	if since != "" && through != nil {
		in.Since = since
		in.Through = *through
	}
	dossier, err := messaging.GetDossier.Do(ctx, r.Messaging, in)
	if err != nil {
		return removalTarget{}, err
	}
	data := views.RemovalCreateData{
		Dossier:   dossier,
		Since:     in.Since,
		Through:   in.Through,
		Back:      views.Channels.Path(dossier.Channel),
		InChannel: in.Since == "",
	}
	return removalTarget{RemovalCreateData: data}, nil
}
