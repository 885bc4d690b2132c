package merge

import "github.com/aymanbagabas/go-udiff/lcs"

// diff finds the edits from before to after, once it has lined up the anchors: the lines that occur exactly once in each.
// A plain shortest diff may line up blank lines instead, and so read a kept line as removed and added again,
// which would undo the other side's removal of it. It also turns coarse past a hundred edits.
func diff(before, after []string) []lcs.Diff {
	var edits []lcs.Diff
	var from position
	for _, anchor := range matchAnchors(before, after) {
		if from != anchor {
			for _, edit := range lcs.DiffLines(before[from.before:anchor.before], after[from.after:anchor.after]) {
				edits = append(edits, lcs.Diff{
					Start: from.before + edit.Start, End: from.before + edit.End,
					ReplStart: from.after + edit.ReplStart, ReplEnd: from.after + edit.ReplEnd,
				})
			}
		}
		from = position{before: anchor.before + 1, after: anchor.after + 1}
	}
	return edits
}

// position is an index in each of the two texts.
type position struct{ before, after int }

// matchAnchors returns where each anchor that has not moved is, and last of all the ends of the texts.
func matchAnchors(before, after []string) []position {
	inBefore, inAfter := countLines(before), countLines(after)
	isAnchor := func(line string) bool { return inBefore[line] == 1 && inAfter[line] == 1 }
	anchorsBefore, indexesBefore := findAnchors(before, isAnchor)
	anchorsAfter, indexesAfter := findAnchors(after, isAnchor)

	moved := lcs.DiffLines(anchorsBefore, anchorsAfter)
	var matched []position
	for i, j := 0, 0; i < len(indexesBefore); i, j = i+1, j+1 {
		for len(moved) > 0 && moved[0].Start == i {
			i, j = moved[0].End, moved[0].ReplEnd
			moved = moved[1:]
		}
		matched = append(matched, position{before: indexesBefore[i], after: indexesAfter[j]})
	}
	return matched
}

func countLines(lines []string) map[string]int {
	counts := map[string]int{}
	for _, line := range lines {
		counts[line]++
	}
	return counts
}

// findAnchors returns a text's anchors and their indexes. One more index marks the end of the text.
func findAnchors(lines []string, isAnchor func(string) bool) (anchors []string, indexes []int) {
	for i, line := range lines {
		if isAnchor(line) {
			anchors = append(anchors, line)
			indexes = append(indexes, i)
		}
	}
	return anchors, append(indexes, len(lines))
}
