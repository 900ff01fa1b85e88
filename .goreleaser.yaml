version: 2
project_name: tenon

before:
  hooks:
    - scripts/completions.sh

builds:
  - main: ./cmd/tenon
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files: [LICENSE, README.md, docs, examples, completions]

checksum:
  name_template: checksums.txt

changelog:
  disable: true
