package static

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"
)

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func get(t *testing.T, address string) *httptest.ResponseRecorder {
	t.Helper()
	res := httptest.NewRecorder()
	Handler().ServeHTTP(res, httptest.NewRequestWithContext(t.Context(), http.MethodGet, address, nil))
	equal(t, res.Code, http.StatusOK)
	return res
}

func getPicture(t *testing.T, address string) image.Image {
	t.Helper()
	picture, err := png.Decode(get(t, address).Body)
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func TestEachIconOfTheManifestHasItsSize(t *testing.T) {
	var app manifest
	if err := json.Unmarshal(get(t, Manifest).Body.Bytes(), &app); err != nil {
		t.Fatal(err)
	}
	equal(t, len(app.Icons), 4)
	for _, icon := range app.Icons {
		t.Run(icon.Src, func(t *testing.T) {
			size := getPicture(t, icon.Src).Bounds().Size()
			equal(t, fmt.Sprintf("%dx%d", size.X, size.Y), icon.Sizes)
		})
	}
}

var (
	blue  = color.NRGBA{0x4f, 0x52, 0xd9, 0xff}
	white = color.NRGBA{0xff, 0xff, 0xff, 0xff}
)

func colourAt(picture image.Image, x, y int) color.NRGBA {
	return color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
}

func TestTheIconsAreTheLogo(t *testing.T) {
	// The logo is 32 wide, so each of its units is 16 pixels.
	icon := getPicture(t, Prefix+"icon-512.png")
	equal(t, colourAt(icon, 0, 0).A, 0)
	equal(t, colourAt(icon, 16*16, 4*16), blue)
	equal(t, colourAt(icon, 16*16, 20*16), white)
	equal(t, colourAt(icon, 8*16, 21*16), white)

	badge := getPicture(t, Prefix+"badge.png")
	equal(t, colourAt(badge, 48, 10).A, 0)
	equal(t, colourAt(badge, 48, 56), white)
	// An iPhone shows what is transparent as black.
	equal(t, colourAt(getPicture(t, TouchIcon), 0, 0), blue)
}

func TestNoMaskCutsTheMark(t *testing.T) {
	const size, safeRadius = 512, 0.4 * 512
	icon := getPicture(t, Prefix+"icon-maskable.png")
	for y := range size {
		for x := range size {
			if math.Hypot(float64(x-size/2), float64(y-size/2)) > safeRadius && colourAt(icon, x, y) != blue {
				t.Fatalf("the pixel at %d,%d is %v", x, y, colourAt(icon, x, y))
			}
		}
	}
}

func TestTheWorkerIsAlwaysFreshAndHandlesNoRequest(t *testing.T) {
	worker := get(t, Prefix+workerName)
	equal(t, worker.Header().Get("Cache-Control"), "no-cache")
	equal(t, worker.Header().Get("Service-Worker-Allowed"), "/")
	equal(t, strings.Contains(worker.Body.String(), `addEventListener("push"`), true)
	equal(t, strings.Contains(worker.Body.String(), `addEventListener("fetch"`), false)
	equal(t, strings.Contains(worker.Body.String(), "caches"), false)
}

func TestTheBrowsersBarsHaveTheTopBarsColours(t *testing.T) {
	equal(t, strings.Contains(get(t, Stylesheet).Body.String(), "--side:light-dark("+LightBars+","+DarkBars+")"), true)
}
