package remote

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

const (
	maxExportBytes = 64 << 20
	// exportTimeoutFactor is how many times as long as a page an export may take, so that a large one is there at the page's next try.
	exportTimeoutFactor = 6
	// pollsPerExport is how many polls one export serves, unless an agent reads or sends meanwhile.
	pollsPerExport = 4
	// quickExportWait is how long a page that only counts messages waits for an export.
	quickExportWait = time.Second
)

// loginCache is what one login last read from a messaging service.
type loginCache struct {
	participants cached[messaging.ParticipantList]
	policy       cached[messaging.Policy]
	export       cached[*export]
	// participantsChecksum outlives the list, so that the next one can be compared with it.
	participantsChecksum atomic.Uint64
}

// forget has the next reads ask the service, as for a write whose answer depends on how things stand now.
func (c *loginCache) forget() {
	c.participants.forget()
	c.policy.forget()
	c.export.forget()
}

// pollLife ends just before the next poll, which therefore asks again.
func (e emulator) pollLife() time.Duration { return e.config.Every * 9 / 10 }

// readParticipants returns the account's agents and sessions that have not ended, and their checksum.
func (e emulator) readParticipants(ctx context.Context) (messaging.ParticipantList, uint64, error) {
	list, checksum, err := e.cache.participants.get(ctx, e, cachedRead[messaging.ParticipantList]{
		spec: messaging.Participants.Spec, life: e.pollLife(), fetch: fetchParticipants,
	})
	if err != nil {
		return messaging.ParticipantList{}, 0, err
	}
	// The list changes when an agent reads or sends, and then so has the export.
	if before := e.cache.participantsChecksum.Swap(checksum); before != 0 && before != checksum {
		e.cache.export.forgetAfterCooldown()
	}
	return list, checksum, nil
}

func fetchParticipants(ctx context.Context, c api.Client) (messaging.ParticipantList, error) {
	list, err := messaging.Participants.Do(ctx, c, messaging.ParticipantsRequest{})
	if err != nil {
		return messaging.ParticipantList{}, err
	}
	fillNames(list.Participants)
	list.Participants = slices.DeleteFunc(list.Participants, func(record messaging.Record) bool {
		return record.Presence == messaging.Over || record.Kind == messaging.Human || record.Kind == messaging.Guest
	})
	return list, nil
}

// fillNames gives each participant that has no name the last part of its handle.
func fillNames(records []messaging.Record) {
	for i, record := range records {
		records[i].Name = cmp.Or(record.Name, record.Handle[strings.LastIndex(record.Handle, "/")+1:])
	}
}

func (e emulator) readPolicy(ctx context.Context) (messaging.Policy, uint64, error) {
	return e.cache.policy.get(ctx, e, cachedRead[messaging.Policy]{
		spec: messaging.InterruptPolicy.Spec, life: pollsPerExport * e.pollLife(), fetch: fetchPolicy,
	})
}

func fetchPolicy(ctx context.Context, c api.Client) (messaging.Policy, error) {
	return messaging.InterruptPolicy.Do(ctx, c, messaging.PolicyRequest{})
}

func (e emulator) readExport(ctx context.Context) (*export, uint64, error) {
	return e.cache.export.get(ctx, e, cachedRead[*export]{
		spec: messaging.Export.Spec, life: pollsPerExport * e.pollLife(), fetch: fetchExport,
	})
}

func fetchExport(ctx context.Context, c api.Client) (*export, error) {
	c.MaxAnswer = maxExportBytes
	c.Timeout *= exportTimeoutFactor
	exported, err := messaging.Export.Do(ctx, c, messaging.Acting{})
	if err != nil {
		return nil, err
	}
	return newExport(exported), nil
}

func (e emulator) export(ctx context.Context) (*export, error) {
	export, _, err := e.readExport(ctx)
	return export, err
}

// exportIfQuick returns the export if it comes soon, for a page that can do without it. Otherwise it is nil.
func (e emulator) exportIfQuick(ctx context.Context) *export {
	ctx, cancel := context.WithTimeout(ctx, quickExportWait)
	defer cancel()
	export, err := e.export(ctx)
	if err != nil {
		return nil
	}
	return export
}

// exportAndChannel returns the export, and one channel in it.
func (e emulator) exportAndChannel(ctx context.Context, name string) (*export, *messaging.ExportedChannel, error) {
	export, err := e.export(ctx)
	if err != nil {
		return nil, nil, err
	}
	channel, err := export.channel(name)
	if err != nil {
		return nil, nil, err
	}
	return export, channel, nil
}

// exportAndParticipant returns the export, and the id of one of the account's own participants, even if it has ended.
// For no name the id is "".
func (e emulator) exportAndParticipant(ctx context.Context, name string) (*export, string, error) {
	export, err := e.export(ctx)
	if err != nil {
		return nil, "", err
	}
	if name == "" {
		return export, "", nil
	}
	record, err := findRecord(export.Participants, name)
	if err != nil {
		return nil, "", err
	}
	return export, record.ID, nil
}
