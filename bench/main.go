// Command bench makes the data, runs Tenon and DuckDB or PostgreSQL by turns with
// the same threads, checks that their answers agree, and prints the ratios.
//
// It is a module of its own, so that DuckDB and cgo stay out of the product.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

type settings struct {
	data    string
	scale   float64
	threads int
	runs    int
	only    string
	peers   []program // Tenon first
	// postgresOptions override those that PostgreSQL is started with.
	postgresOptions string
}

var suites = []struct {
	name string
	run  func(*settings) error
}{
	{"tpch", runTPCH}, {"threads", runThreads}, {"joins", runJoins}, {"load", runLoad},
	{"parquet", runParquet}, {"start", runStart}, {"machine", runMachine}, {"nexmark", runNexmark},
	{"keys", runKeys}, {"ssb", runStar}, {"commits", runCommits}, {"links", runLinks}, {"first", runFirstQuery}, {"lookup", runLookup}, {"upserts", runUpserts},
	{"orders", runOrders}, {"triangles", runTriangles}, {"planning", runPlanning},
	{"server", runServer}, {"paging", runPaging}, {"ingest", runIngest}, {"drive", runDrive}, {"live", runLive}, {"views", runViews},
	{"limit", runLimit}, {"spill", runSpill}, {"skew", runSkew},
	{"ranges", runRanges}, {"fresh", runFresh}, {"follow", runFollow}, {"cluster", runCluster}, {"tpcds", runTPCDS}, {"plot", runPlot},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) >= 2 && os.Args[1] == serveDuckDB {
		if err := serve(strings.Join(os.Args[2:], ""), os.Stdin, os.Stdout); err != nil {
			log.Fatal(err)
		}
		return
	}
	s := new(settings)
	flag.StringVar(&s.data, "data", "data", "folder for the generated files")
	flag.Float64Var(&s.scale, "scale", 1, "TPC-H scale factor")
	flag.IntVar(&s.threads, "threads", runtime.NumCPU(), "threads for every engine")
	flag.IntVar(&s.runs, "runs", 5, "timed runs of each case, after one that is not")
	flag.StringVar(&s.only, "only", "", "run only the cases whose names match this regular expression")
	var names []string
	for _, suite := range suites {
		names = append(names, suite.name)
	}
	chosen := flag.String("suites", strings.Join(names, ","), "suites to run")
	flag.Parse()
	if err := s.run(strings.Split(*chosen, ",")); err != nil {
		log.Fatal(err)
	}
}

func (s *settings) run(chosen []string) (err error) {
	if s.data, err = filepath.Abs(s.data); err != nil {
		return err
	}
	if err := s.findPrograms(); err != nil {
		return err
	}
	for _, suite := range suites {
		if i := slices.Index(chosen, suite.name); i >= 0 {
			chosen = slices.Delete(chosen, i, i+1)
			if err := suite.run(s); err != nil {
				return fmt.Errorf("%s: %w", suite.name, err)
			}
		}
	}
	if len(chosen) > 0 {
		return fmt.Errorf("there is no suite %q", chosen[0])
	}
	return nil
}

// findPrograms builds Tenon. DuckDB 2.0 is this program; the duckdb command joins
// in if it is installed, and each case is then held to the faster of the two.
func (s *settings) findPrograms() error {
	tenon := filepath.Join(s.data, "tenon")
	build := exec.Command("go", "build", "-C", "..", "-o", tenon, "./cmd/tenon")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("building Tenon: %w", err)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	s.peers = []program{
		{name: "Tenon", command: []string{tenon, "sql", "--format", "csv"}, setup: "SET join_cache = off", dataFlag: []string{"--data"}},
		{name: "DuckDB 2.0", dialect: duckDB, command: []string{self, serveDuckDB}},
	}
	if version, err := exec.Command("duckdb", "--version").Output(); err == nil {
		name := "duckdb " + strings.Fields(string(version))[0]
		s.peers = append(s.peers, program{name: name, dialect: duckDB, command: []string{"duckdb", "-csv", "-bail", "-nullvalue", ""}})
	}
	return nil
}

// atMost returns the settings for a case that is too slow for many runs.
func (s *settings) atMost(runs int) *settings {
	other := *s
	other.runs = min(s.runs, runs)
	return &other
}

// with returns the settings for other programs.
func (s *settings) with(peers []program) *settings {
	other := *s
	other.peers = peers
	return &other
}
