package search

import (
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
)

// signature is a Bloom filter of the runs of two to four characters in some words, and of the characters that are words
// by themselves. Its bits are stored, so the hash must never change.
type signature []byte

func newSignature() signature { return make(signature, signatureBytes) }

// eachBit gives the bits of a run. A short run has more, since a short query has no other runs to go by.
func eachBit(run []rune, use func(bit uint32)) {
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
		use(uint32(hash>>32) % (signatureBytes * 8))
	}
}

func (s signature) set(bit uint32) { s[bit/8] |= 1 << (bit % 8) }

// add takes in a folded text, and the ids of the participants whose message it is.
func (s signature) add(folded string, participants ...string) {
	for word := range strings.FieldsSeq(folded) {
		letters := []rune(word)
		for start, letter := range letters {
			if fold.IsWord(letter) {
				eachBit(letters[start:start+1], s.set)
			}
			for end := start + shortestRun; end <= min(start+longestRun, len(letters)); end++ {
				eachBit(letters[start:end], s.set)
			}
		}
	}
	for _, id := range participants {
		if id != "" {
			eachBit([]rune(id), s.set)
		}
	}
}

// bitsOfLetter returns the bits of the first word that is one such character. Only a block with has_letters is tested for them.
func bitsOfLetter(words []string) (bits []uint32) {
	for _, word := range words {
		if letters := []rune(word); len(letters) == 1 && fold.IsWord(letters[0]) {
			eachBit(letters, func(bit uint32) { bits = append(bits, bit) })
			break
		}
	}
	return bits
}

// bitsOf returns at most queryBits bits that every block with a match has set, taken evenly from all the words and participants.
func bitsOf(words []string, participants ...string) (bits []uint32) {
	var lists [][]uint32
	collect := func(bit uint32) { lists[len(lists)-1] = append(lists[len(lists)-1], bit) }
	for _, word := range words {
		lists = append(lists, nil)
		letters := []rune(word)
		for length := longestRun; length >= shortestRun; length-- {
			for start := 0; start+length <= len(letters); start++ {
				eachBit(letters[start:start+length], collect)
			}
		}
	}
	for _, id := range participants {
		if id != "" {
			lists = append(lists, nil)
			eachBit([]rune(id), collect)
		}
	}
	for round := range queryBits {
		for _, list := range lists {
			if round < len(list) && len(bits) < queryBits && !slices.Contains(bits, list[round]) {
				bits = append(bits, list[round])
			}
		}
	}
	return bits
}
