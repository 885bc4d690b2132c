package static

import (
	"fmt"

	json "github.com/go-json-experiment/json/v1"
)

const manifestName = "app.webmanifest"

// The colours of a browser's own bars. They are --side in base.css, so that those join the page's top bar.
const (
	LightBars = "#f7f7f8"
	DarkBars  = "#0d0e10"
)

type manifest struct {
	ID              string         `json:"id"`
	Name            string         `json:"name"`
	Description     string         `json:"description"`
	StartURL        string         `json:"start_url"`
	Scope           string         `json:"scope"`
	Display         string         `json:"display"`
	ThemeColor      string         `json:"theme_color"`
	BackgroundColor string         `json:"background_color"`
	Icons           []manifestIcon `json:"icons"`
}

type manifestIcon struct {
	Src     string `json:"src"`
	Sizes   string `json:"sizes"`
	Type    string `json:"type"`
	Purpose string `json:"purpose"`
}

var manifestJSON = func() []byte {
	app := manifest{
		ID:          "/",
		Name:        "Meshdeck",
		Description: "See what your AI agents are doing, and answer them.",
		StartURL:    "/me/inbox",
		// The sign-in's pages are inside it too, or a phone would show them in another browser, with other cookies.
		Scope:           "/",
		Display:         "standalone",
		ThemeColor:      LightBars,
		BackgroundColor: LightBars,
	}
	for _, icon := range appIcons {
		if icon.purpose != "" {
			sizes := fmt.Sprintf("%[1]dx%[1]d", icon.pixels)
			app.Icons = append(app.Icons, manifestIcon{Src: icon.address(), Sizes: sizes, Type: "image/png", Purpose: icon.purpose})
		}
	}
	data, err := json.Marshal(app)
	if err != nil {
		panic(err)
	}
	return data
}()
