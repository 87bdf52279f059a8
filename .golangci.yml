version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        start-up:
          deny:
            - {pkg: charm.land/glamour, desc: adds 43 ms to every start}
            - {pkg: github.com/alecthomas/chroma/v2/lexers, desc: adds 43 ms to every start}
            - {pkg: github.com/alecthomas/chroma/v2/styles, desc: adds 43 ms to every start}
            - {pkg: github.com/openai/openai-go, desc: adds 19 MB; write the adapter on net/http}
            - {pkg: github.com/anthropics/anthropic-sdk-go, desc: adds 6 MB; write the adapter on net/http}
            - {pkg: github.com/go-rod/rod, desc: can download a browser by itself}
            - {pkg: go.lsp.dev/protocol, desc: adds 4 MB for a few structs}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
