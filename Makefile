.DEFAULT_GOAL := help
.PHONY: help dev generate tidy lint test test-in-browser test-with-race test-without-race race cover faults upgrades fuzz fixtures bench clients dist screenshots

# The Go that go.mod names has no known vulnerability. This holds to it also where Go is set to ignore that line.
export GOTOOLCHAIN := $(shell sed -n 's/^toolchain //p' go.mod)

BIN := node_modules/.bin
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
FUZZTIME := 20s
# PostgreSQL's own user must be able to reach this folder.
LATER_POSTGRES := /tmp/meshdeck-postgres-18
# These send thousands of requests, one after another. The race detector would make them several times slower.
SWEEPS := TakesHostileInput|WhoseCallFails|TestEveryRouteIs|TestEveryFormIs|TestInputThatIsNotText
# The race detector needs a second build of all that a test imports, and doubles its time. So `make test` uses it only for these,
# which import little, and `make race` for the rest.
THREADED := ./internal/plumbing/fanout ./internal/plumbing/limit
# The slowest start first.
SERVERS := ./web ./services/messaging ./services/projects ./services/identity ./internal/wiring/server
PACKAGES = $(subst $(shell go list -m),.,$(shell go list ./...))
TEST := RAPID_SEED=1 go test -vet=off -timeout 20m
COVER := $(CURDIR)/.cover
LINT := go tool -modfile=tools/lint/go.mod golangci-lint

help: ## List these targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 14

node_modules: package-lock.json
	npm ci --ignore-scripts
	@touch $@

generate: node_modules ## Rebuild the templates, CSS, JavaScript and icons
	go tool templ generate -log-level warn
	$(BIN)/tailwindcss --input static/src/app.css --output static/dist/app.css --minify --silent
	$(BIN)/esbuild static/src/app.js --bundle --minify --format=esm --target=es2022 --outfile=static/dist/app.js --log-level=warning
	$(BIN)/esbuild static/src/guest.js --minify --format=esm --target=es2022 --outfile=static/dist/guest.js --log-level=warning
	$(BIN)/esbuild static/src/sign-in.js --bundle --minify --format=esm --target=es2022 --outdir=static/dist --log-level=warning
	$(BIN)/esbuild static/src/worker/service-worker.js --bundle --minify --target=es2022 --outdir=static/dist --log-level=warning
	sh static/icons.sh > static/dist/icons.svg
	cp static/src/logo.svg static/dist/
	cat static/src/datastar-license.txt node_modules/lucide-static/LICENSE > static/dist/licenses.txt

tidy: ## Bring go.mod and go.sum up to date
	go mod tidy

dev: generate ## Run on data in .dev, rebuilding and reloading the browser on each change
	go tool -modfile=tools/air/go.mod air -c tools/air/air.toml

lint: node_modules ## Run go vet, golangci-lint, govulncheck and tsc
	go vet ./...
	$(LINT) run
	sh tools/vuln/check.sh
	$(BIN)/tsc
	$(BIN)/tsc --project static/src/worker

test: node_modules ## Install what the tests need, then run them all
	sh tools/setup.sh
	@$(MAKE) --no-print-directory --keep-going -j 2 test-in-browser test-without-race test-with-race

test-in-browser:
	$(TEST) -parallel 3 -skip FitEveryPage ./e2e

test-without-race:
	$(TEST) $(SERVERS) $(filter-out $(SERVERS) $(THREADED) ./e2e,$(PACKAGES))

test-with-race:
	$(TEST) -race $(THREADED)

race: ## Run all but the browser's tests and the sweeps under the race detector
	$(TEST) -race -skip '$(SWEEPS)' $(filter-out ./e2e,$(PACKAGES))

cover: ## Report how much of each package the tests of all packages run, the browser's apart
	rm -rf $(COVER) && mkdir $(COVER)
	RAPID_SEED=1 go test -cover -coverpkg=$$(go list ./... | grep -Ev '/(e2e|examples|internal/tools)' | paste -sd, -) -skip '$(SWEEPS)' \
		$$(go list ./... | grep -v /e2e) -args -test.gocoverdir=$(COVER) > $(COVER)/log || { cat $(COVER)/log; exit 1; }
	go tool covdata percent -i $(COVER)
	go tool covdata textfmt -i $(COVER) -o $(COVER)/profile
	go tool cover -html $(COVER)/profile -o $(COVER)/cover.html
	@echo "Open $(COVER)/cover.html for each line."

faults: ## Run the long forms: 20 kills, 5 database restarts, all hostile input and failed calls, every look under axe, the longest names on every page, and installing from an archive and from git
	go test -count=1 -timeout 20m -v -tags long -run 'Kills|DatabaseRestarts|Installed|Suspended' ./e2e
	go test -count=1 -timeout 20m -v -run 'Accessible|FitEveryPage' ./e2e -every-look
	go test -count=1 -timeout 60m -v -run 'Hostile|WhoseCallFails' ./web -hostile-one-in 1

upgrades: ## Upgrade the built-in database to a later PostgreSQL, with kills on the way. It needs micromamba, or one in LATER_POSTGRES
	test -x $(LATER_POSTGRES)/bin/postgres || micromamba create --yes --quiet --prefix $(LATER_POSTGRES) --channel conda-forge postgresql=18
	go test -count=1 -timeout 10m -v -tags long -run 'MajorVersion' ./e2e -later-postgres $(LATER_POSTGRES)

fuzz: ## Fuzz each parser for FUZZTIME
	@grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
		echo "$$name"; go test -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) "$$(dirname "$$file")" || exit; done

fixtures: ## Write the dump and the backup that later versions must open: make fixtures FIXTURE=FORMAT-COMMIT
	@test -n "$(FIXTURE)" || { echo "Name the release, as in FIXTURE=1-4f176b5." >&2; exit 1; }
	go test -count=1 -run 'TestEveryKeptFixtureOpens' ./e2e -write-fixture $(FIXTURE)

bench: ## Time every page and call, beside floors and an earlier commit: make bench BENCHFLAGS='-against COMMIT'
	go run ./internal/tools/bench $(BENCHFLAGS)

clients: ## Run the four AI tools in terminals against a scripted model, and the MCP conformance suite and inspector
	sh tools/clients/run.sh

screenshots: ## Retake the README's pictures from the demo
	go run ./e2e/screenshots docs/images

dist: ## Build archives for Linux and macOS into dist/
	sh tools/dist.sh dist $(PLATFORMS)
