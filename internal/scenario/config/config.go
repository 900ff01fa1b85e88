// Package config reads a run's settings from a Java properties file.
package config

import (
	"errors"
	"fmt"
	"math"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A Config has a field for each key. docs/drive.md says what they mean.
type Config struct {
	ScenarioFile string
	Workload
	Rate       float64 // messages a second; 0 is as fast as they go
	Preload    bool    // the topic is filled before the target starts
	PrettyJSON bool

	Brokers                  []string // none means the embedded broker
	MessageTopic, QueryTopic string
	MessageFile, QueryFile   string

	Target  Target
	Setup   Target // the Tenon behind a REST target, if it is to be set up
	Clients int
	Timeout time.Duration
	Replace bool
}

// A Workload is the settings that decide, with the scenario, what is generated.
type Workload struct {
	MessageBytes   int     `json:"messageBytes"`
	MessageCount   int64   `json:"messageCount"`
	RandomSeed     int64   `json:"randomSeed,string"` // a JSON number may lose digits
	DeleteRatio    float64 `json:"deleteRatio"`
	UpdateRatio    float64 `json:"updateRatio"`
	DuplicateRatio float64 `json:"duplicateRatio"`
	QueryRatio     float64 `json:"queryRatio"`
	QueryDepth     int     `json:"queryDepth"`
	Disorder       int     `json:"disorder"`
	RoundScale     int     `json:"roundScale"`
	Zipf           float64 `json:"zipf"`
	Partitions     int     `json:"partitions"`
}

// Default returns the settings of an empty file.
func Default() *Config {
	return &Config{
		Workload:     Workload{MessageBytes: 100, MessageCount: 1000, QueryRatio: 1, QueryDepth: 3, RoundScale: 1, Partitions: 1},
		MessageTopic: "message", QueryTopic: "query", Clients: 4, Timeout: time.Minute,
	}
}

// maxMessageBytes keeps a message, in base64, within Kafka's default limit.
const maxMessageBytes = 512 << 10

// A setter's error says what the value must be. It never repeats one that may hold a password.
type setter func(value string) error

func (c *Config) setters() map[string]setter {
	return map[string]setter{
		"scenarioFile":   text(&c.ScenarioFile),
		"messageBytes":   whole(&c.MessageBytes, 0, maxMessageBytes),
		"messageCount":   whole(&c.MessageCount, 0, math.MaxInt64),
		"randomSeed":     whole(&c.RandomSeed, math.MinInt64, math.MaxInt64),
		"deleteRatio":    number(&c.DeleteRatio, 1),
		"updateRatio":    number(&c.UpdateRatio, 1),
		"duplicateRatio": number(&c.DuplicateRatio, 1),
		"queryRatio":     number(&c.QueryRatio, 1),
		"queryDepth":     whole(&c.QueryDepth, 0, math.MaxInt32),
		"disorder":       whole(&c.Disorder, 0, math.MaxInt32),
		"roundScale":     whole(&c.RoundScale, 1, math.MaxInt32),
		"zipf":           number(&c.Zipf, 64),
		"partitions":     whole(&c.Partitions, 1, 1024),
		"rate":           c.setRate,
		"preload":        boolean(&c.Preload),
		"prettyJson":     boolean(&c.PrettyJSON),
		"kafkaHost":      c.setBrokers,
		"messageTopic":   topic(&c.MessageTopic),
		"queryTopic":     topic(&c.QueryTopic),
		"messageFile":    text(&c.MessageFile),
		"queryFile":      text(&c.QueryFile),
		"target":         c.Target.set,
		"setup":          c.Setup.set,
		"clients":        whole(&c.Clients, 1, 512),
		"timeout":        c.setTimeout,
		"replace":        boolean(&c.Replace),
	}
}

func text(field *string) setter {
	return func(value string) error {
		*field = value
		return nil
	}
}

func whole[T int | int64](field *T, least, most T) setter {
	return func(value string) error {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || n < int64(least) || n > int64(most) {
			return fmt.Errorf("must be a whole number from %d to %d, not %q", least, most, value)
		}
		*field = T(n)
		return nil
	}
}

func number(field *float64, most float64) setter {
	return func(value string) error {
		x, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(x) || x < 0 || x > most {
			return fmt.Errorf("must be a number from 0 to %.0f, not %q", most, value)
		}
		*field = x
		return nil
	}
}

func boolean(field *bool) setter {
	return func(value string) error {
		if *field = strings.EqualFold(value, "true"); !*field && !strings.EqualFold(value, "false") {
			return fmt.Errorf("must be true or false, not %q", value)
		}
		return nil
	}
}

func topic(field *string) setter {
	return func(value string) error {
		if valid, _ := regexp.MatchString(`^[\w.-]{1,249}$`, value); !valid || value == "." || value == ".." {
			return fmt.Errorf("must be a topic's name, of letters, digits, dots, dashes and underscores, not %q", value)
		}
		*field = value
		return nil
	}
}

func (c *Config) setRate(value string) error {
	if err := number(&c.Rate, 1e9)(value); err != nil || c.Rate > 0 && c.Rate < 0.01 {
		return fmt.Errorf("must be 0, or from 0.01 to 1000000000 messages a second, not %q", value)
	}
	return nil
}

func (c *Config) setTimeout(value string) (err error) {
	if c.Timeout, err = time.ParseDuration(value); err != nil || c.Timeout <= 0 {
		return fmt.Errorf("must be a time such as 30s or 5m, not %q", value)
	}
	return nil
}

func (c *Config) setBrokers(value string) error {
	if c.Brokers = nil; value == "" {
		return nil
	}
	for address := range strings.SplitSeq(value, ",") {
		address = strings.TrimSpace(address)
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			host, port = strings.Trim(address, "[]"), "9092"
		}
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || host == "" || strings.ContainsAny(host, "/@?# ") {
			return errors.New("must be a host, or host:port with commas between")
		}
		c.Brokers = append(c.Brokers, net.JoinHostPort(host, port))
	}
	return nil
}

// settle chooses the default target, and refuses keys that contradict each other.
func (c *Config) settle() error {
	if c.Target.Kind == "" {
		if c.Target.Kind = Tenon; c.MessageFile != "" {
			c.Target.Kind = None
		}
	}
	restURL := c.Target.Kind == REST && c.Target.URL != nil
	switch {
	case c.ScenarioFile == "":
		return errors.New("scenarioFile is not set")
	case c.MessageTopic == c.QueryTopic:
		return errors.New("messageTopic and queryTopic must differ")
	case c.MessageFile != "" && c.Target.Kind != None:
		return errors.New("a target reads the message topic, so with messageFile the target must be none")
	case c.QueryDepth == 0 && c.Target.Kind != None:
		return errors.New("queryDepth 0 asks nothing, so any target would pass; raise it, or set target to none")
	case c.Preload && (c.Rate > 0 || restURL && c.Setup.Kind == ""):
		return errors.New("preload needs no rate, and a target that the driver starts")
	case c.Setup.Kind != "" && (!restURL || c.Setup.Kind != Tenon || c.Setup.URL == nil):
		return errors.New("setup must be the tenon:// address of the server behind an http:// or https:// target")
	case restURL && c.Setup.Kind == "" && c.Brokers == nil:
		return errors.New("a URL's server reads the topic itself, so kafkaHost must be set; or give setup=tenon://… if it is a Tenon")
	}
	return nil
}
