package merge

import "github.com/aymanbagabas/go-udiff/lcs"

// diff finds the edits from a to b, after lining up what occurs exactly once in each.
// A plain shortest diff may line up blank lines instead, and so read a kept line as removed and added again,
// which would undo the other side's removal of it. It also turns coarse past a hundred edits.
func diff(a, b []string) (edits []lcs.Diff) {
	seen := map[string][2]int{}
	for side, lines := range [][]string{a, b} {
		for _, line := range lines {
			counts := seen[line]
			counts[side]++
			seen[line] = counts
		}
	}
	anchors := func(lines []string) (texts []string, at []int) {
		for i, line := range lines {
			if seen[line] == [2]int{1, 1} {
				texts, at = append(texts, line), append(at, i)
			}
		}
		return texts, append(at, len(lines))
	}
	textsA, atA := anchors(a)
	textsB, atB := anchors(b)
	moved := lcs.DiffLines(textsA, textsB)
	for i, j, fromA, fromB := 0, 0, 0, 0; i < len(atA); i, j = i+1, j+1 {
		for ; len(moved) > 0 && moved[0].Start == i; moved = moved[1:] {
			i, j = moved[0].End, moved[0].ReplEnd
		}
		if fromA < atA[i] || fromB < atB[j] {
			for _, d := range lcs.DiffLines(a[fromA:atA[i]], b[fromB:atB[j]]) {
				edits = append(edits, lcs.Diff{Start: fromA + d.Start, End: fromA + d.End, ReplStart: fromB + d.ReplStart, ReplEnd: fromB + d.ReplEnd})
			}
		}
		fromA, fromB = atA[i]+1, atB[j]+1
	}
	return edits
}
