// Package delta words a live region's new HTML as runs of what a tab already has, and the rest.
//
// Both sides cut HTML into pieces, one at each opening tag. The tab keeps the pieces, and the stream only their hashes.
// The tab's half is static/src/regions.js.
package delta

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/meshdeck/meshdeck/views/ui"
)

// headBytes is how much of an item is markup that may change while its words stay, as when a message comes to begin the page.
const headBytes = 1024

// item is the pieces of a ui.Item: its head from start, and its tail up to end.
type item struct {
	key              uint64
	start, tail, end int
}

// outline is a region's HTML, cut up.
type outline struct {
	pieces [][]byte
	items  []item
}

func outlineOf(html string) outline {
	o := outline{pieces: cut([]byte(html))}
	// The region's own hash changes with everything in it, so it travels apart.
	if tag, _, rest := attribute(o.pieces[0], ui.RegionAttribute); tag != nil {
		o.pieces[0] = slices.Concat(tag, rest)
	}
	for i := 0; i < len(o.pieces); i++ {
		_, hash, _ := attribute(o.pieces[i], ui.ItemAttribute)
		if hash == nil {
			continue
		}
		found := item{key: maphash.Bytes(seed, hash), start: i, tail: i}
		for size := 0; i < len(o.pieces) && !bytes.HasPrefix(o.pieces[i], []byte(ui.ItemEnd)); i++ {
			size += len(o.pieces[i])
			if size <= headBytes {
				found.tail = i + 1
			}
		}
		found.end = i
		o.items = append(o.items, found)
	}
	return o
}

// cut splits before each opening tag and comment. Every other bracket has been escaped.
func cut(html []byte) [][]byte {
	var pieces [][]byte
	for at := 1; ; at++ {
		next := bytes.IndexByte(html[at:], '<')
		if next < 0 {
			return append(pieces, html)
		}
		at += next
		if bytes.HasPrefix(html[at:], []byte("</")) {
			continue
		}
		pieces = append(pieces, html[:at])
		html, at = html[at:], 0
	}
}

// attribute splits a piece around its tag's last attribute, if that has this name.
func attribute(piece []byte, name string) (before, value, after []byte) {
	end := max(0, bytes.IndexByte(piece, '>'))
	before, value, found := bytes.Cut(piece[:end], []byte(" "+name+`="`))
	if !found {
		return nil, nil, nil
	}
	return before, bytes.TrimSuffix(value, []byte(`"`)), piece[end:]
}

// seed is secret, so that nobody can write words that pass for another piece.
var seed = maphash.MakeSeed()

func hashPiece(piece []byte) uint64 {
	var hash maphash.Hash
	hash.SetSeed(seed)
	for part := range ui.Timeless(piece) {
		_, _ = hash.Write(part)
	}
	return hash.Sum64()
}

// endings gives a key for the pieces from each one to the last.
func endings(pieces [][]byte) []uint64 {
	keys := make([]uint64, len(pieces)+1)
	for i, piece := range slices.Backward(pieces) {
		keys[i] = maphash.Comparable(seed, [2]uint64{keys[i+1], hashPiece(piece)})
	}
	return keys[:len(pieces)]
}
