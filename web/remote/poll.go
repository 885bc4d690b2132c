package remote

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
)

// poller returns a checksum of all that pages show from a service.
type poller func(emulator, context.Context) (uint64, error)

// Follow implements api.Adapter. A poll cannot say what changed, so its one event is a sync.
func (a adapter) Follow(ctx context.Context, c api.Client, stream api.Stream, each func(api.Event)) error {
	if err := a.Learn(ctx, c, a.person); err != nil {
		return err
	}
	if !a.DocumentedOnly(a.person) {
		return stream.Follow(ctx, c, each)
	}
	var poll poller = emulator.pollMessaging
	if stream.Dialect != messaging.Dialect {
		poll = newProjectsPoller()
	}

	var previous uint64
	first, afterWrite := true, false
	for {
		e := a.emulator(c)
		nextWrite := a.account.nextWrite()
		checksum, err := poll(e, ctx)
		if err != nil {
			// Asking again before the next poll is due only adds to a failing service's load.
			failure := *api.AsError(err)
			failure.RetryAfter = max(failure.RetryAfter, a.config.Every)
			return &failure
		}
		changed := !first && checksum != previous
		if changed {
			a.account.forgetOtherCaches(e.cache)
		}
		if first || changed || afterWrite {
			each(api.Event{Kind: api.EventSync})
		}
		first, previous = false, checksum

		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-nextWrite:
			afterWrite = true
		case <-time.After(a.config.Every):
			afterWrite = false
		}
	}
}

// pollMessaging takes an export that fails for a state like any other, since most pages need none.
func (e emulator) pollMessaging(ctx context.Context) (uint64, error) {
	_, participants, err := e.readParticipants(ctx)
	if err != nil {
		return 0, err
	}
	_, policy, _ := e.readPolicy(ctx)
	_, export, _ := e.readExport(ctx)
	return participants + policy + export, nil
}

// newProjectsPoller returns one browser's poller. It asks once which project its token
// is for, and from then on shares each poll with the account's other browsers that have the same.
func newProjectsPoller() poller {
	var shared *cached[uint64]
	return func(e emulator, ctx context.Context) (uint64, error) {
		if shared == nil {
			// A token for all of a person's projects is refused here, and shares under "".
			own, err := e.projectListing(ctx, api.None{})
			if isOutage(err) {
				return 0, err
			}
			shared = e.account.projectPoll(own.ID)
		}
		fetch := func(ctx context.Context, c api.Client) (uint64, error) {
			e.client = c
			return e.projectsChecksum(ctx)
		}
		checksum, _, err := shared.get(ctx, e, cachedRead[uint64]{spec: projects.GetBoard.Spec, life: e.pollLife(), fetch: fetch})
		return checksum, err
	}
}

func (e emulator) projectsChecksum(ctx context.Context) (uint64, error) {
	list, err := e.projectList(ctx, api.None{})
	if err != nil {
		return 0, err
	}
	checksum := checksumOf(list)
	for _, project := range list.Projects {
		client := projects.In(e.client, project.ID)
		board, err := projects.GetBoard.Do(ctx, client, projects.BoardRequest{Paging: api.Paging{Limit: boardPageSize}})
		if err != nil {
			return 0, err
		}
		sprints, err := projects.Sprints.Do(ctx, client, api.None{})
		if err != nil {
			return 0, err
		}
		checksum += checksumOf(board) + checksumOf(sprints)
	}
	return checksum, nil
}
