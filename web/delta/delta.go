package delta

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/meshdeck/meshdeck/views/ui"
)

// Change returns what turns the tab's region into this one, and what the tab then has.
// That is a JSON array of the new hash, and then of steps: a string of HTML, or the place and number of pieces to copy.
func (m Memory) Change(region ui.Region) ([]byte, Memory, error) {
	o, w := outlineOf(region.HTML), newWriter(m)
	next := 0
	for _, it := range o.items {
		w.writePieces(o.pieces[next:it.start])
		w.writeItem(it.key, o.pieces[it.start:it.end])
		next = it.end
	}
	w.writePieces(o.pieces[next:])

	steps := []any{region.Hash}
	for _, s := range w.steps {
		if s.html != nil {
			steps = append(steps, string(s.html))
		} else {
			steps = append(steps, s.from, s.count)
		}
	}
	change, err := json.Marshal(steps, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, Memory{}, fmt.Errorf("encode the change to #%s: %w", region.ID, err)
	}
	return change, remember(region.Hash, o), nil
}

// step is new HTML, or else a copy.
type step struct {
	html        []byte
	from, count int32
}

type writer struct {
	// keys has each remembered piece's hash by its place, and places one place for each hash.
	keys   map[int32]uint64
	places map[uint64]int32
	runs   map[uint64]run
	steps  []step
	// next is the place after the last copy.
	next int32
}

func newWriter(m Memory) *writer {
	w := &writer{keys: make(map[int32]uint64, len(m.pieces)), places: map[uint64]int32{}, runs: make(map[uint64]run, len(m.runs))}
	for _, piece := range m.pieces {
		key, place := piece&^placeMask, int32(piece&placeMask)
		w.keys[place], w.places[key] = key, place
	}
	for _, r := range m.runs {
		w.runs[r.key] = r
	}
	return w
}

// writeItem copies an item whole, or else as much of its end as is unchanged.
func (w *writer) writeItem(key uint64, pieces [][]byte) {
	if r := w.runs[key]; int(r.count) == len(pieces) {
		w.copy(r.from, r.count)
		return
	}
	for i, ending := range endings(pieces) {
		if r := w.runs[ending]; int(r.count) == len(pieces)-i {
			w.writePieces(pieces[:i])
			w.copy(r.from, r.count)
			return
		}
	}
	w.writePieces(pieces)
}

func (w *writer) writePieces(pieces [][]byte) {
	for _, piece := range pieces {
		key := hashPiece(piece) &^ placeMask
		place, known := w.places[key]
		switch {
		case !known:
			w.add(piece)
		// Of many alike pieces, this one lengthens a copy, or follows one that has been replaced.
		case w.keys[w.next] == key:
			w.copy(w.next, 1)
		case w.keys[w.next+1] == key:
			w.copy(w.next+1, 1)
		default:
			w.copy(place, 1)
		}
	}
}

func (w *writer) copy(from, count int32) {
	if last := len(w.steps) - 1; last >= 0 && w.steps[last].html == nil && from == w.next {
		w.steps[last].count += count
	} else {
		w.steps = append(w.steps, step{from: from, count: count})
	}
	w.next = from + count
}

func (w *writer) add(piece []byte) {
	if len(w.steps) == 0 || w.steps[len(w.steps)-1].html == nil {
		w.steps = append(w.steps, step{})
	}
	last := &w.steps[len(w.steps)-1]
	last.html = append(last.html, piece...)
}
