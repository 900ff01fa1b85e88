package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestJavaSyntax(t *testing.T) {
	c, err := Parse("c", []byte("# note \\\r\n! note\r\nscenarioFile : ${a}\\u0041\\\r\n   b.csv\r\ndeleteRatio = .1 \r\nrandomSeed -9223372036854775808\nkafkaHost=a, b:1,[::1]\nprettyJson = true"), []string{"queryDepth=5"})
	if err != nil {
		t.Fatal(err)
	}
	if c.ScenarioFile != "${a}Ab.csv" || c.DeleteRatio != .1 || c.RandomSeed != -1<<63 || !c.PrettyJSON || c.QueryDepth != 5 || c.Target.Kind != Tenon ||
		!slices.Equal(c.Brokers, []string{"a:9092", "b:1", "[::1]:9092"}) {
		t.Errorf("got %+v", c)
	}
}

func TestErrors(t *testing.T) {
	for line, want := range map[string]string{
		"mesageCount = 1":                       `c:3: unknown key "mesageCount"; did you mean "messageCount"?`,
		"zzz = 1":                               "the keys are clients, ",
		"deleteRatio = NaN":                     "c:3: deleteRatio must be a number from 0 to 1",
		"randomSeed = 9223372036854775808":      "c:3: randomSeed must be a whole number",
		"queryDepth = 0":                        "asks nothing",
		"partitions = 0":                        "from 1 to 1024",
		"prettyJson = yes":                      "true or false",
		`queryFile = \u12`:                      "c:3: expected KEY = VALUE",
		"queryTopic = message":                  "must differ",
		"queryTopic = a b":                      "a topic's name",
		"target = tenon-view":                   `did you mean "tenon-views"?`,
		"target = http://h":                     "kafkaHost must be set",
		"target = tenon\nmessageFile = m":       "must be none",
		"preload = true\nrate = 1":              "preload needs no rate",
		"setup = tenon://u:secret@h":            "setup must be",
		"target = postgres://u:secret%@h":       "valid URL",
		"target = postgres://u:1/secret@h":      "valid URL",
		"target = host=h password=secret":       "must be tenon, ",
		"target = http://h/?token=secret":       "nothing after its path",
		"kafkaHost = kafka://u:secret@h:9092/x": "must be a host",
	} {
		_, err := Parse("c", []byte("scenarioFile = \\\n s\n"+line), nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestTargetHidesPasswords(t *testing.T) {
	c, err := Parse("c", []byte("scenarioFile=s\ntarget=postgres://u:secret@h:1/db?password=secret"), nil)
	if err != nil || c.Target.String() != "postgres://h:1/db" {
		t.Errorf("got %v, %v", c, err)
	}
}

func TestScenarioIsFound(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"src/main/resources/tree.csv", "conf/tree.csv"} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := findScenario("tree.csv", "conf"); got != path {
			t.Errorf("got %s, %v; want %s", got, err, path)
		}
	}
	if _, err := findScenario("tre.csv", "conf"); err == nil || !strings.Contains(err.Error(), `did you mean "tree.csv"?`) {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("scenarioFile=a\\\n b\ntarget=postgres://u:p@h/d\nkafkaHost=a:1,b\nzipf=1.5", "rate=1")
	f.Fuzz(func(t *testing.T, text, override string) {
		if c, err := Parse("c", []byte(text), []string{override}); err == nil && (c.ScenarioFile == "" || c.Partitions < 1 || c.Target.String() == "") {
			t.Errorf("accepted %+v", c)
		}
	})
}
