package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

type page struct{ path, text string }

// A block is fenced code.
type block struct {
	language, code string
	line           int
}

func readPage(t *testing.T, path string) page {
	text, err := os.ReadFile(path)
	mustNotFail(t, err)
	return page{path, string(text)}
}

func manual(t *testing.T) (pages []page) {
	paths, err := filepath.Glob(root + "/docs/*.md")
	mustNotFail(t, err)
	for _, path := range append(paths, root+"/README.md") {
		pages = append(pages, readPage(t, path))
	}
	return pages
}

var fence = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

func (p page) blocks() (all []block) {
	for _, at := range fence.FindAllStringSubmatchIndex(p.text, -1) {
		all = append(all, block{p.text[at[2]:at[3]], p.text[at[4]:at[5]], 1 + strings.Count(p.text[:at[0]], "\n")})
	}
	return all
}

func (p page) anchors() (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(fence.ReplaceAllString(p.text, ""), -1) {
		words := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	for _, p := range append(manual(t), readPage(t, root+"/CONTRIBUTING.md")) {
		for _, link := range regexp.MustCompile(`\]\(([^):]+)\)`).FindAllStringSubmatch(fence.ReplaceAllString(p.text, ""), -1) {
			path, anchor, _ := strings.Cut(link[1], "#")
			target := p.path
			if path != "" {
				target = filepath.Join(filepath.Dir(p.path), path)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s links to %s", p.path, link[1])
			}
		}
	}
}

// The Go of the manual is run as the examples in example_test.go.
func TestManualQuotesTheSource(t *testing.T) {
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var source strings.Builder
	for _, dir := range []string{"internal/expr", "internal/join", "internal/exec"} {
		mustNotFail(t, filepath.WalkDir(filepath.Join(root, dir), func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") {
				source.WriteString(readPage(t, path).text)
			}
			return err
		}))
	}
	check := func(p page, source string) {
		for _, b := range p.blocks() {
			if b.language == "go" && !strings.Contains(source, words(b.code)) {
				t.Errorf("%s:%d is not in the source", p.path, b.line)
			}
		}
	}
	check(readPage(t, root+"/CONTRIBUTING.md"), words(source.String()))
	for _, p := range manual(t) {
		check(p, words(readPage(t, root+"/example_test.go").text))
	}
}
