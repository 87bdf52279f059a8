version: 2
project_name: luc

env: [CGO_ENABLED=0]

# With -trimpath, the hooks share what they compile with the build.
before:
  hooks:
    - mkdir -p build/completions build/man
    - go test -trimpath -vet=off ./cmd/luc -count=1 -run ^TestTheManPage$ -man ../../build/man/luc.1
    - sh -c 'go run -trimpath ./cmd/luc completion bash >build/completions/luc.bash'
    - sh -c 'go run -trimpath ./cmd/luc completion zsh >build/completions/_luc'
    - sh -c 'go run -trimpath ./cmd/luc completion fish >build/completions/luc.fish'

builds:
  - &luc
    id: luc
    main: ./cmd/luc
    binary: luc
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    # Go stamps the version from the tag or the commit, as it does for `go install`.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
  - <<: *luc
    id: luc-fleet
    main: ./cmd/luc-fleet
    binary: luc-fleet

archives:
  - formats: [tar.gz]
    files:
      - README.md
      - CHANGELOG.md
      - docs/*
      - examples
      - {src: build/completions/*, dst: completions}
      - {src: build/man/*, dst: man}

checksum:
  name_template: checksums.txt
