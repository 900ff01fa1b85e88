// Package scenario runs `tenon drive`: it streams a scenario's messages to a system,
// asks each query once its round is visible, and compares and times the answers.
//
// It is a client. Neither it nor any package below it imports the engine, so an
// expected answer cannot share a fault with the one that it judges.
package scenario

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"github.com/tenondb/tenon/internal/scenario/broker"
	"github.com/tenondb/tenon/internal/scenario/config"
	"github.com/tenondb/tenon/internal/scenario/model"
	"github.com/tenondb/tenon/internal/scenario/report"
	"github.com/tenondb/tenon/internal/scenario/target"
)

// A Driver runs one configuration.
type Driver struct {
	// Embed starts an empty Tenon, calls use with its two addresses, and stops it.
	Embed func(ctx context.Context, use func(pg, http string) error) error
	// Progress, if set, is a terminal for the progress bar.
	Progress io.Writer

	config   config.Config
	scenario *model.Scenario
	shapes   []*model.Shape
}

// Load reads a configuration, with each KEY=VALUE applied, and its scenario. It checks the
// paths to which the caller will write reports, lest a long run be lost at its end.
func Load(path string, overrides []string, reports ...string) (*Driver, error) {
	c, err := config.Load(path, overrides)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(c.ScenarioFile)
	if err != nil {
		return nil, err
	}
	d := &Driver{config: *c}
	if d.scenario, err = model.Parse(c.ScenarioFile, data, c.RoundScale); err != nil {
		return nil, err
	}
	if d.shapes, err = d.scenario.Shapes(c.QueryDepth); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, report := range reports {
		if err := checkPlace(report); err != nil {
			return nil, err
		}
	}
	return d, checkDistinct(append([]string{path, c.ScenarioFile, c.MessageFile, c.QueryFile}, reports...)...)
}

// checkPlace refuses a path at which there can be no file.
func checkPlace(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write to %s: it is a directory", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write to %s: there is no directory %s", path, filepath.Dir(path))
	}
	return nil
}

// checkDistinct keeps an output from overwriting an input, or another output.
func checkDistinct(paths ...string) error {
	seen := map[string]bool{}
	for _, path := range paths {
		whole, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		if seen[whole] && path != "" && path != os.DevNull {
			return fmt.Errorf("%s is named twice among the configuration, scenarioFile, messageFile, queryFile and the reports", path)
		}
		seen[whole] = true
	}
	return nil
}

// Run sets everything up, and streams the scenario. A wrong answer is no error: it is in the report.
func (d *Driver) Run(ctx context.Context) (*report.Report, error) {
	c := d.config
	r := &report.Report{Scenario: filepath.Base(c.ScenarioFile), Target: c.Target.String(), Workload: c.Workload, Rate: c.Rate, Preload: c.Preload}
	if c.Target.Kind == config.None || c.Target.URL != nil {
		return r, d.run(ctx, &c, r)
	}
	return r, d.Embed(ctx, func(pg, http string) error {
		c.Target.URL = &url.URL{Scheme: "tenon", Host: pg, RawQuery: "sslmode=disable"}
		if c.Target.Kind == config.REST {
			c.Setup = config.Target{Kind: config.Tenon, URL: c.Target.URL}
			c.Target.URL = &url.URL{Scheme: "http", Host: http}
		}
		return d.run(ctx, &c, r)
	})
}

// run refuses whatever is in use before it changes anything.
func (d *Driver) run(ctx context.Context, c *config.Config, r *report.Report) (err error) {
	s := &stream{Spec: target.Spec{Config: c, Scenario: d.scenario, Shapes: d.shapes}, progress: d.Progress}
	setup, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	var topics []broker.Topic
	if c.Brokers != nil || c.Target.Kind != config.None {
		if c.MessageFile == "" {
			topics = append(topics, s.messageTopic())
		}
		if c.QueryFile == "" {
			topics = append(topics, s.queryTopic())
		}
	}
	if topics != nil {
		if s.cluster, err = broker.Open(setup, c.Brokers); err != nil {
			return err
		}
		defer s.cluster.Close()
		c.Brokers = s.cluster.Addresses
	}
	for _, topic := range topics {
		if err := s.cluster.CheckUnused(setup, topic); err != nil && !c.Replace {
			return err
		}
	}
	if c.Target.Kind != config.None {
		if s.target, err = target.Open(setup, s.Spec); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, s.target.Close()) }()
		r.System = s.target.Describe()
	}
	for _, topic := range topics {
		if err := s.cluster.Create(setup, topic, c.Replace); err != nil {
			return err
		}
	}
	return s.run(ctx, r)
}
