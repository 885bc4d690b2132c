package ui

import (
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/a-h/templ"
)

// static/src/marks.css has this many classes hN and sN.
const hues, shapes = 12, 5

// Mark is a participant's sign: its initials, on a colour and a shape that follow from its id, so that no choice of name
// gets another's. It is decoration, and goes beside the handle. Its size is --mark, or 1.25rem.
func Mark(id, handle string) templ.Component {
	return templ.Raw(`<span class="mark ` + MarkClasses(id) + `" data-mark="` + Initials(handle) + `" aria-hidden="true"></span>`)
}

// MarkClasses give an element a participant's colour, as --hue, and its mark's corners, as --shape.
func MarkClasses(id string) string {
	sum := int(crc32.ChecksumIEEE([]byte(id)) >> 1)
	return "h" + strconv.Itoa(sum%hues) + " s" + strconv.Itoa(sum/hues%shapes)
}

// Initials are one to three letters and digits of a handle's name. They take in its end, where one session differs from the next.
func Initials(handle string) string {
	name := handle[strings.LastIndexByte(handle, '/')+1:]
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') })
	if len(words) == 0 {
		return ""
	}
	first, last := words[0], words[len(words)-1]
	number := last[len(strings.TrimRight(last, "0123456789")):]
	switch {
	case number != "" && number != first:
		return first[:1] + number[max(0, len(number)-2):]
	case len(words) > 1:
		return first[:1] + last[:1]
	}
	return first[:1] + strings.ToLower(first[1:min(2, len(first))])
}
