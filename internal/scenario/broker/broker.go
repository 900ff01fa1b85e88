// Package broker owns the driver's side of Kafka: the embedded broker, the topics and the producers.
package broker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// largeRecord is what a topic made here accepts, as an answer may list many rows.
	largeRecord = 64 << 20
	// usualRecord is within any broker's default limit.
	usualRecord = 1_000_000
	retryPause  = 20 * time.Millisecond
)

// A Cluster is a connection to Kafka.
type Cluster struct {
	Addresses []string

	admin *kadm.Client
	made  map[string]bool
	fake  *kfake.Cluster
	dir   string
}

// Open connects to brokers. With none it starts one on loopback, whose log is in a temporary directory.
func Open(ctx context.Context, addresses []string) (_ *Cluster, err error) {
	c := &Cluster{Addresses: addresses, made: map[string]bool{}}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	if addresses == nil {
		if c.dir, err = os.MkdirTemp("", "tenon-drive-kafka"); err != nil {
			return nil, err
		}
		if c.fake, err = kfake.NewCluster(kfake.NumBrokers(1), kfake.DataDir(c.dir)); err != nil {
			return nil, err
		}
		c.Addresses = c.fake.ListenAddrs()
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addresses...), kgo.MetadataMinAge(retryPause))
	if err != nil {
		return nil, err
	}
	c.admin = kadm.NewClient(client)
	if err := client.Ping(ctx); err != nil {
		return nil, fmt.Errorf("no Kafka answers at %s: %w; set kafkaHost to nothing for the embedded broker", strings.Join(c.Addresses, ","), err)
	}
	return c, nil
}

// Close ends the connection, and the embedded broker with its data.
func (c *Cluster) Close() {
	if c.admin != nil {
		c.admin.Close()
	}
	if c.fake != nil {
		c.fake.Close()
	}
	_ = os.RemoveAll(c.dir) // it is temporary anyway
}

// A Topic is a name and a number of partitions.
type Topic struct {
	Name       string
	Partitions int
}

// CheckUnused fails if the topic exists, unless it has the right partitions and has never had a message.
func (c *Cluster) CheckUnused(ctx context.Context, t Topic) error {
	ends, err := c.admin.ListEndOffsets(ctx, t.Name)
	if err == nil {
		err = ends.Error()
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil
	} else if err != nil {
		return fmt.Errorf("topic %q: %w", t.Name, err)
	}
	const advice = "name another, or delete it with --set replace=true"
	for end := range maps.Values(ends[t.Name]) {
		if end.Offset > 0 {
			return fmt.Errorf("topic %q already has messages; %s", t.Name, advice)
		}
	}
	if n := len(ends[t.Name]); n != t.Partitions {
		return fmt.Errorf("topic %q has %d partitions, not %d; %s", t.Name, n, t.Partitions, advice)
	}
	return nil
}

// Create makes the topic if it is missing, deleting it first if replace is set, and waits until it serves.
func (c *Cluster) Create(ctx context.Context, t Topic, replace bool) error {
	if replace {
		if _, err := c.admin.DeleteTopic(ctx, t.Name); err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
			return fmt.Errorf("deleting topic %q: %w", t.Name, err)
		}
	}
	_, err := c.admin.CreateTopic(ctx, int32(t.Partitions), -1, map[string]*string{"max.message.bytes": new(strconv.Itoa(largeRecord))}, t.Name)
	if c.made[t.Name] = err == nil; err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return fmt.Errorf("creating topic %q: %w", t.Name, err)
	}
	for ; ctx.Err() == nil; time.Sleep(retryPause) {
		ends, err := c.admin.ListEndOffsets(ctx, t.Name)
		if err == nil && ends.Error() == nil && len(ends[t.Name]) == t.Partitions && c.CheckUnused(ctx, t) == nil {
			return nil
		}
	}
	return fmt.Errorf("topic %q did not become ready and empty: %w", t.Name, ctx.Err())
}
