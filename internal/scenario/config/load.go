package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/magiconair/properties"
)

// Load reads a file, applies each KEY=VALUE, and finds the scenario's file.
func Load(path string, overrides []string) (*Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	c, err := Parse(path, data, overrides)
	if err != nil {
		return nil, err
	}
	if c.ScenarioFile, err = findScenario(c.ScenarioFile, filepath.Dir(path)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Parse is Load for a file that has been read. It does not look for the scenario.
func Parse(name string, data []byte, overrides []string) (*Config, error) {
	c := Default()
	loader := properties.Loader{Encoding: properties.ISO_8859_1, DisableExpansion: true}
	if utf8.Valid(data) {
		loader.Encoding = properties.UTF8
	}
	// The library keeps no line numbers, so it is given one entry at a time.
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(data), "\ufeff")), "\n")
	for i := 0; i < len(lines); i++ {
		first, entry := i+1, strings.TrimLeft(lines[i], " \t\f")
		if entry == "" || entry[0] == '#' || entry[0] == '!' {
			continue
		}
		for (len(entry)-len(strings.TrimRight(entry, `\`)))%2 == 1 {
			if entry = entry[:len(entry)-1]; i+1 < len(lines) {
				i++
				entry += strings.TrimLeft(lines[i], " \t\f")
			}
		}
		parsed, err := loader.LoadBytes([]byte(entry + "\n"))
		if err != nil {
			return nil, fmt.Errorf(`%s:%d: expected KEY = VALUE, in which \u has four hexadecimal digits`, name, first)
		}
		for key, value := range parsed.Map() {
			if err := c.set(key, value); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", name, first, err)
			}
		}
	}
	for _, override := range overrides {
		key, value, found := strings.Cut(override, "=")
		if !found || strings.Contains(key, ":") {
			return nil, errors.New("--set: expected KEY=VALUE")
		}
		if err := c.set(strings.TrimSpace(key), value); err != nil {
			return nil, fmt.Errorf("--set: %w", err)
		}
	}
	if err := c.settle(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return c, nil
}

func (c *Config) set(key, value string) error {
	setters := c.setters()
	set, known := setters[key]
	if !known {
		keys := slices.Sorted(maps.Keys(setters))
		if near, ok := nearest(key, keys); ok {
			return fmt.Errorf("unknown key %q; did you mean %q?", key, near)
		}
		return fmt.Errorf("unknown key %q; the keys are %s", key, strings.Join(keys, ", "))
	}
	if err := set(strings.TrimSpace(value)); err != nil {
		return fmt.Errorf("%s %w", key, err)
	}
	return nil
}

// findScenario looks beside the configuration, and then where the Java driver does.
func findScenario(name, beside string) (string, error) {
	const resources = "src/main/resources"
	places := []string{filepath.Join(beside, name), filepath.Join(beside, resources, name), filepath.Join(resources, name), name}
	if filepath.IsAbs(name) {
		places = []string{name}
	}
	for _, place := range places {
		if _, err := os.Stat(place); err == nil {
			return place, nil
		}
	}
	neighbours, _ := filepath.Glob(filepath.Join(filepath.Dir(places[0]), "*.csv")) // only for a hint
	for i := range neighbours {
		neighbours[i] = filepath.Base(neighbours[i])
	}
	missing := fmt.Errorf("scenarioFile %q is neither beside the configuration nor under %s", name, resources)
	if near, ok := nearest(filepath.Base(name), neighbours); ok {
		return "", fmt.Errorf("%w; did you mean %q?", missing, near)
	}
	return "", missing
}

// nearest returns the choice that is fewest edits from word, if they are under half of its letters.
func nearest(word string, choices []string) (best string, ok bool) {
	least := len(word)/2 + 1
	for _, choice := range choices {
		if d := distance(strings.ToLower(word), strings.ToLower(choice)); d < least {
			best, least, ok = choice, d, true
		}
	}
	return best, ok
}

func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
