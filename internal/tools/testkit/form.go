package testkit

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
)

// Form is one of a page's forms, as a browser would send it.
type Form struct {
	Method, Action string
	Values         url.Values
	// Controls gives the type of each named control, whether or not it sends a value: an input's type, or the element's name.
	Controls map[string]string
	// Unticked gives the value that each unticked box would send.
	Unticked map[string]string
}

// Forms returns a page's forms. A button that has an address of its own makes one more.
func Forms(page harness.Answer) (forms []Form) {
	document, _ := html.Parse(strings.NewReader(page.Body))
	for node := range document.Descendants() {
		if node.Type != html.ElementNode || node.Data != "form" {
			continue
		}
		form := Form{
			Method: strings.ToUpper(cmp.Or(attribute(node, "method"), http.MethodGet)),
			Action: cmp.Or(attribute(node, "action"), page.URL.Path),
			Values: url.Values{}, Controls: map[string]string{}, Unticked: map[string]string{},
		}
		actions := []string{form.Action}
		for control := range node.Descendants() {
			form.add(control)
		}
		for control := range document.Descendants() {
			if action := attribute(control, "formaction"); action != "" && belongsTo(control, node) {
				actions = append(actions, action)
			}
		}
		for _, form.Action = range actions {
			forms = append(forms, form)
		}
	}
	return forms
}

func belongsTo(control, form *html.Node) bool {
	if id := attribute(control, "form"); id != "" {
		return id == attribute(form, "id")
	}
	return slices.Contains(slices.Collect(control.Ancestors()), form)
}

func (f Form) add(control *html.Node) {
	name, value := attribute(control, "name"), attribute(control, "value")
	if name == "" {
		return
	}
	kind := control.Data
	if kind == "input" {
		kind = cmp.Or(attribute(control, "type"), "text")
	}
	f.Controls[name] = cmp.Or(f.Controls[name], kind)
	switch kind {
	case "radio", "checkbox":
		if !hasAttribute(control, "checked") {
			f.Unticked[name] = value
			return
		}
	case "button":
		if f.Values.Has(name) {
			return
		}
	case "textarea":
		if control.FirstChild != nil {
			value = lineEndToSend.Replace(control.FirstChild.Data)
		}
	case "select":
		first := true
		for option := range control.Descendants() {
			if hasAttribute(option, "value") && (first || hasAttribute(option, "selected")) {
				value, first = attribute(option, "value"), false
			}
		}
	}
	f.Values.Add(name, value)
}

// With returns a copy of the form in which one control has this value.
func (f Form) With(name, value string) Form {
	f.Values = maps.Clone(f.Values)
	f.Values.Set(name, value)
	return f
}

// Press submits a form.
func (b Browser) Press(f Form) harness.Answer {
	b.T.Helper()
	if f.Method == http.MethodGet {
		path, _, _ := strings.Cut(f.Action, "?")
		return b.Open(path + "?" + f.Values.Encode())
	}
	return b.post(f.Action, f.Values, nil)
}

func hasAttribute(node *html.Node, name string) bool {
	return slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
