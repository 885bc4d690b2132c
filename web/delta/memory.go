package delta

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/views/ui"
)

const (
	// placeBits is how much of a remembered piece's hash makes way for its place.
	placeBits = 20
	placeMask = 1<<placeBits - 1
	// maxPieces bounds what is remembered of one region, at 8 bytes each. The pieces past it are sent with every change.
	maxPieces = 4096
	// The heads of this many items are remembered: the first, which change as others make way, and the last, which the next is like.
	firstItems, lastItems = 2, 4
)

// run is some of the tab's pieces, under the hash of what they say.
type run struct {
	key         uint64
	from, count int32
}

// Memory is what a stream knows of one region in its tab. It holds none of the words.
type Memory struct {
	// Hash is the region's.
	Hash string
	// count is how many pieces the tab has cut it into.
	count int
	// pieces are a hash and a place each, and runs are items and their tails.
	pieces []uint64
	runs   []run
}

// Claims reads what a tab says that it has: for each region its id, hash and number of pieces, and then each item's hash, place
// and number of pieces. Whatever is cut short or makes no sense matches nothing, and so is sent.
func Claims(header string) map[string]Memory {
	claims := map[string]Memory{}
	for region := range strings.SplitSeq(header, ",") {
		words := strings.Fields(region)
		if len(words) < 3 {
			continue
		}
		claim := Memory{Hash: strings.Clone(words[1]), count: int(number(words[2]))}
		for item := words[3:]; len(item) >= 3; item = item[3:] {
			claim.runs = append(claim.runs, run{key: maphash.String(seed, item[0]), from: number(item[1]), count: number(item[2])})
		}
		claims[strings.Clone(words[0])] = claim
	}
	return claims
}

func number(word string) int32 {
	n, _ := strconv.ParseUint(word, 10, placeBits)
	return int32(n)
}

// Confirm learns the pieces of a region that the tab has already, unless the tab cuts it otherwise, as when a script has added to it.
func (m Memory) Confirm(region ui.Region) Memory {
	o := outlineOf(region.HTML)
	if len(o.pieces) != m.count {
		return m
	}
	return remember(region.Hash, o)
}

func remember(hash string, o outline) Memory {
	m := Memory{Hash: hash, count: len(o.pieces), runs: make([]run, 0, 2*len(o.items))}
	note := func(from, to int) {
		for place := from; place < min(to, placeMask) && len(m.pieces) < maxPieces; place++ {
			m.pieces = append(m.pieces, hashPiece(o.pieces[place])&^placeMask|uint64(place))
		}
	}
	next := 0
	for i, it := range o.items {
		note(next, it.start)
		if i < firstItems || i >= len(o.items)-lastItems {
			note(it.start, it.tail)
		}
		m.runs = append(m.runs, run{key: it.key, from: int32(it.start), count: int32(it.end - it.start)})
		if it.tail < it.end {
			tail := o.pieces[it.tail:it.end]
			m.runs = append(m.runs, run{key: endings(tail)[0], from: int32(it.tail), count: int32(len(tail))})
		}
		next = it.end
	}
	note(next, len(o.pieces))
	// Appending has left room to spare, which an idle stream would keep.
	m.pieces = slices.Clone(m.pieces)
	return m
}
