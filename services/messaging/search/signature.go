package search

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

const (
	// signatureBytes lets two blocks share a page of the table.
	signatureBytes = 3968
	// queryBits is how many of a query's bits a block is tested for, by the SQL function has_query_bits.
	queryBits = 24
	// letterBits is how many bits a character has that is a word by itself.
	letterBits = 4

	shortestRun, longestRun = 2, 4

	// A text of longText bytes that leaves its block's signature more than crowdedPercent full gets one of its own.
	longText, crowdedPercent = 8 << 10, 60
)

// signature is a Bloom filter of the runs of two to four characters in some words, and of the characters that are words
// by themselves. Its bits are stored, so the hash must never change.
type signature []byte

func newSignature() signature { return make(signature, signatureBytes) }

// ownSignature is for a text such as base64, which has so many different runs that its block passes for every query.
func ownSignature(folded string) signature {
	own := make(signature, len(folded)/2)
	own.add(folded)
	return own
}

func (s signature) isCrowded() bool {
	set := 0
	for _, b := range s {
		set += bits.OnesCount8(b)
	}
	return set*100 > len(s)*8*crowdedPercent
}

// eachHash gives the hashes of a run, each of which picks a bit. A short run has more, since a short query has no other runs to go by.
func eachHash(run []rune, use func(hash uint32)) {
	const offset, prime = 14695981039346656037, 1099511628211
	hash := uint64(offset)
	for _, r := range run {
		hash = (hash ^ uint64(r)) * prime
	}
	count := 4
	if len(run) == 1 {
		count = letterBits
	} else if len(run) <= longestRun {
		count = 1 << (longestRun - len(run))
	}
	for range count {
		hash = (hash ^ hash>>29) * prime
		use(uint32(hash >> 32))
	}
}

func (s signature) set(hash uint32) { s[hash/8%uint32(len(s))] |= 1 << (hash % 8) }

// blockBits are the bits that some hashes pick in a block's signature.
func blockBits(hashes []uint32) []uint32 {
	picked := make([]uint32, len(hashes))
	for i, hash := range hashes {
		picked[i] = hash % (signatureBytes * 8)
	}
	return picked
}

// add takes in a folded text, and the ids of the participants whose message it is.
func (s signature) add(folded string, participants ...string) {
	for word := range strings.FieldsSeq(folded) {
		letters := []rune(word)
		for start, letter := range letters {
			if fold.IsWord(letter) {
				eachHash(letters[start:start+1], s.set)
			}
			for end := start + shortestRun; end <= min(start+longestRun, len(letters)); end++ {
				eachHash(letters[start:end], s.set)
			}
		}
	}
	for _, id := range participants {
		if id != "" {
			eachHash([]rune(id), s.set)
		}
	}
}

// hashesOfLetter returns the hashes of the first word that is one such character. Only a block with has_letters is tested for them.
func hashesOfLetter(words []string) (hashes []uint32) {
	for _, word := range words {
		if letters := []rune(word); len(letters) == 1 && fold.IsWord(letters[0]) {
			eachHash(letters, func(hash uint32) { hashes = append(hashes, hash) })
			break
		}
	}
	return hashes
}

// hashesOf returns at most queryBits hashes that every match has, taken evenly from all the words and participants.
func hashesOf(words []string, participants ...string) (hashes []uint32) {
	var lists [][]uint32
	collect := func(hash uint32) { lists[len(lists)-1] = append(lists[len(lists)-1], hash) }
	for _, word := range words {
		lists = append(lists, nil)
		letters := []rune(word)
		for length := longestRun; length >= shortestRun; length-- {
			for start := 0; start+length <= len(letters); start++ {
				eachHash(letters[start:start+length], collect)
			}
		}
	}
	for _, id := range participants {
		if id != "" {
			lists = append(lists, nil)
			eachHash([]rune(id), collect)
		}
	}
	for round := range queryBits {
		for _, list := range lists {
			if round < len(list) && len(hashes) < queryBits && !slices.Contains(hashes, list[round]) {
				hashes = append(hashes, list[round])
			}
		}
	}
	return hashes
}
