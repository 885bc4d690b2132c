version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [authorization, authorize]
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowedPackages: [github.com/meshdeck/meshdeck/internal/tools/testkit]
    staticcheck:
      dot-import-whitelist: [github.com/meshdeck/meshdeck/internal/tools/testkit]
    depguard:
      rules:
        dashboard:
          files: ["**/web/**", "**/handlers/**", "**/views/**", "**/store/**", "**/api/**", "!$test"]
          deny:
            - pkg: github.com/meshdeck/meshdeck/services
              desc: the dashboard reaches a service only over HTTP, through api
            - pkg: github.com/meshdeck/meshdeck/internal/wiring/server
              desc: the dashboard reaches a service only over HTTP, through api
        no-sql-in-pages:
          files: ["**/web/**", "**/handlers/**", "**/views/**"]
          deny:
            - pkg: github.com/jackc/pgx
              desc: only store runs SQL, and only on the dashboard's schema
        services:
          files: ["**/services/**"]
          deny:
            - pkg: github.com/meshdeck/meshdeck/services
              desc: a service imports no other service
            - pkg: github.com/meshdeck/meshdeck/store
              desc: a service knows nothing of the dashboard
            - pkg: github.com/meshdeck/meshdeck/web
              desc: a service knows nothing of the dashboard
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/meshdeck/meshdeck]

issues:
  max-same-issues: 0
  max-issues-per-linter: 0
