package core

import (
	"context"
	"slices"
	"time"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	// maxRingSides and maxRingPaths bound the search for a ring.
	maxRingSides, maxRingPaths = 100, 2000
	// promptsFromOutside is how often others must write to the agents during a loop's turns for those to be work done for them.
	promptsFromOutside = 20
	// ownTurnsInPublic is how many turns an account's own agents must take to be part of a loop in a public channel.
	// Anyone can join one, and must not get others paused by talking beside them.
	ownTurnsInPublic = 30
)

// loopSide is a regular's turns in one channel.
type loopSide struct {
	Channel, Sender, Account string
	// To is the other side of a direct conversation, or the channel's own id.
	To string
	// Times are those in the window, the oldest first.
	Times []time.Time
	// Public is about the channel. HasRead says that the sender has ever read there, and HasRole that it is its creator or a poster.
	Public, HasRead, HasRole bool
}

// foundLoop is some sides that have taken a loop's worth of turns since a time.
type foundLoop struct {
	sides []loopSide
	since time.Time
}

// pauseIfLooping runs after a message has been stored, so a failure here must not read as the send's.
func (s *Service) pauseIfLooping(ctx context.Context, sent wire.Receipt) {
	ctx = context.WithoutCancel(ctx)
	loop, err := findLoop(ctx, s.db, sent.Channel, sent.SenderID)
	if err != nil {
		s.Log.WarnContext(ctx, "cannot look for a loop", "error", err)
	}
	if loop == nil {
		return
	}
	if err := pauseLoop(ctx, s.db, *loop); err != nil {
		s.Log.WarnContext(ctx, "cannot pause a loop", "error", err)
	}
}

// findLoop returns the loop that a sender's turns in a channel are part of, or nil.
func findLoop(ctx context.Context, db postgres.DB, channel, sender string) (*foundLoop, error) {
	sides, err := findRegulars(ctx, db, channel, sender)
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(sides, func(side loopSide) bool { return side.Channel == channel && side.Sender == sender })
	if first < 0 {
		return nil, nil
	}
	var loop *foundLoop
	if sides[first].To == channel {
		loop = loopInChannel(sides)
	} else {
		loop = loopInRing(sides[first], sides)
	}
	if loop == nil {
		return nil, nil
	}
	working, err := worksForOthers(ctx, db, *loop)
	if err != nil {
		return nil, err
	}
	if working {
		return nil, nil
	}
	return loop, nil
}

// findRegulars lists a channel's regulars. From a direct conversation it also follows whom they write to, the nearest first.
func findRegulars(ctx context.Context, db postgres.DB, channel, sender string) ([]loopSide, error) {
	return postgres.Rows[loopSide](ctx, db, "list those who take many turns", `
		WITH RECURSIVE onward AS (
			SELECT channel_id, sender_id, to_id FROM turns WHERE channel_id = @channel AND sender_id = @sender AND to_id <> channel_id
			UNION
			SELECT next.* FROM onward, LATERAL (
				SELECT channel_id, sender_id, to_id FROM turns t
				WHERE sender_id = onward.to_id AND sender_id <> @sender AND to_id <> channel_id AND is_regular(t, now() - @window::interval)
				OFFSET 0
			) next
		)
		SELECT t.channel_id AS channel, t.sender_id AS sender, t.to_id AS "to",
			(SELECT account_id FROM participants WHERE id = t.sender_id) AS account,
			(SELECT kind FROM channels WHERE id = t.channel_id) = 'public' AS public,
			coalesce(m.returned_seq > 0, false) AS has_read, coalesce(m.creator OR m.poster, false) AS has_role,
			ARRAY(SELECT at FROM unnest(t.times[:least(t.taken, @kept)]) at WHERE at > now() - @window::interval ORDER BY at) AS times
		FROM (
			(SELECT channel_id, sender_id FROM onward LIMIT @limit)
			UNION SELECT channel_id, sender_id FROM turns t WHERE channel_id = @channel AND is_regular(t, now() - @window::interval)
		) regular
		CROSS JOIN LATERAL (SELECT * FROM turns WHERE channel_id = regular.channel_id AND sender_id = regular.sender_id OFFSET 0) t
		LEFT JOIN LATERAL (SELECT * FROM members WHERE channel_id = t.channel_id AND participant_id = t.sender_id OFFSET 0) m ON true`,
		postgres.Args{"channel": channel, "sender": sender, "kept": keptTurns, "window": wire.LoopWindow, "limit": maxRingSides})
}

// loopInChannel counts how often the word passed from one regular to another. Whatever they say to the rest is no loop.
func loopInChannel(regulars []loopSide) *foundLoop {
	byAccount := map[string]int{}
	for _, side := range regulars {
		byAccount[side.Account] += len(side.Times)
	}
	regulars = slices.DeleteFunc(regulars, func(side loopSide) bool { return side.Public && byAccount[side.Account] < ownTurnsInPublic })
	type turn struct {
		at time.Time
		by string
	}
	var turns []turn
	for _, side := range regulars {
		for _, at := range side.Times {
			turns = append(turns, turn{at, side.Sender})
		}
	}
	slices.SortFunc(turns, func(a, b turn) int { return a.at.Compare(b.at) })
	turns = slices.CompactFunc(turns, func(a, b turn) bool { return a.by == b.by })
	if len(turns) < wire.LoopTurns {
		return nil
	}
	return &foundLoop{sides: regulars, since: turns[len(turns)-wire.LoopTurns].at}
}

// loopInRing tries the rings that begin with one side, the shortest first. Two that answer each other are a ring of two.
func loopInRing(first loopSide, sides []loopSide) *foundLoop {
	paths := [][]loopSide{{first}}
	for tried := 0; tried < len(paths); tried++ {
		path := paths[tried]
		end := path[len(path)-1].To
		if end == first.Sender {
			if since, found := goesRound(path); found {
				return &foundLoop{sides: path, since: since}
			}
			continue
		}
		if slices.ContainsFunc(path, func(side loopSide) bool { return side.Sender == end }) {
			continue
		}
		for _, next := range sides {
			if next.Sender == end && (len(paths) < maxRingPaths || next.To == first.Sender) {
				paths = append(paths, append(slices.Clip(path), next))
			}
		}
	}
	return nil
}

// goesRound follows the first side's newest turn backwards round a ring, each time to the turn that came before it.
// It reports whether that chain is as long as a loop, and when it then began.
func goesRound(ring []loopSide) (since time.Time, found bool) {
	if len(ring[0].Times) == 0 {
		return time.Time{}, false
	}
	since = ring[0].Times[len(ring[0].Times)-1]
	for back := 1; back < wire.LoopTurns; back++ {
		side := ring[(len(ring)-back%len(ring))%len(ring)]
		earlier, _ := slices.BinarySearchFunc(side.Times, since, time.Time.Compare)
		if earlier == 0 {
			return time.Time{}, false
		}
		since = side.Times[earlier-1]
	}
	return since, true
}

// isOneAccount reports whether all of a loop's agents have the same owner.
func (l foundLoop) isOneAccount() bool {
	return !slices.ContainsFunc(l.sides, func(side loopSide) bool { return side.Account != l.sides[0].Account })
}

// worksForOthers reports whether people kept writing to the agents meanwhile, as they do to one that consults another for each answer.
// For one account's agents, other accounts' count too. So no stranger can have them paused by asking a lot: only its own exchange is.
func worksForOthers(ctx context.Context, db postgres.DB, loop foundLoop) (bool, error) {
	var agents []string
	for _, side := range loop.sides {
		agents = append(agents, side.Sender)
	}
	prompts, err := postgres.Value[int](ctx, db, "count what others asked of a loop's agents", `
		SELECT count(*) FROM turns t, unnest(t.times) at
		WHERE t.to_id = ANY (@agents) AND t.times[1] >= @since AND at >= @since
			AND (t.by_person OR @one_account AND (SELECT account_id FROM participants WHERE id = t.sender_id) <> @account)`,
		postgres.Args{"agents": agents, "since": loop.since, "one_account": loop.isOneAccount(), "account": loop.sides[0].Account})
	return prompts >= promptsFromOutside, err
}
