package stream

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tenondb/tenon/internal/catalog"
)

const requestTimeout = 10 * time.Second

// offsets holds one for each partition.
type offsets = map[int32]int64

// A gap says that the messages to be read next are no longer there. Trying again cannot help.
type gap struct{ cause string }

func (g *gap) Error() string {
	return g.cause
}

func newGap(cause string, args ...any) error {
	return &gap{fmt.Sprintf(cause, args...) + "; to go on, choose where with ALTER SUBSCRIPTION … SET (start = …)"}
}

// A topic asks the brokers about one topic.
type topic struct {
	name  string
	admin *kadm.Client
}

// id returns what tells the topic from an earlier one of its name; nothing if the broker is too old.
func (t topic) id(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	details, err := t.admin.ListTopicsWithInternal(ctx, t.name)
	if err == nil {
		err = details.Error()
	}
	if id := details[t.name].ID; err == nil && id != (kadm.TopicID{}) {
		return id.String(), nil
	}
	return "", t.failure(err)
}

func (t topic) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("could not read topic %q: %w", t.name, err)
}

func (t topic) list(ctx context.Context, request func(context.Context, ...string) (kadm.ListedOffsets, error)) (offsets, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	listed, err := request(ctx, t.name)
	if err == nil {
		err = listed.Error()
	}
	found := offsets{}
	listed.Each(func(o kadm.ListedOffset) { found[o.Partition] = o.Offset })
	return found, t.failure(err)
}

// ends returns the offsets before which every transaction has ended.
func (t topic) ends(ctx context.Context) (offsets, error) {
	return t.list(ctx, t.admin.ListCommittedOffsets)
}

// locate returns the offsets at which to begin.
func (t topic) locate(ctx context.Context, start catalog.Start) (offsets, error) {
	switch {
	case start.Latest:
		return t.ends(ctx)
	case start.Millis != nil:
		return t.list(ctx, func(ctx context.Context, names ...string) (kadm.ListedOffsets, error) {
			return t.admin.ListOffsetsAfterMilli(ctx, *start.Millis, names...)
		})
	}
	found, err := t.list(ctx, t.admin.ListStartOffsets)
	maps.Copy(found, start.Offsets)
	return found, err
}

// checkHeld returns a gap unless the partitions hold the offsets, or end at them.
func (t topic) checkHeld(ctx context.Context, next offsets) error {
	firsts, err := t.list(ctx, t.admin.ListStartOffsets)
	if err != nil {
		return err
	}
	ends, err := t.list(ctx, t.admin.ListEndOffsets)
	if err != nil {
		return err
	}
	for partition, offset := range next {
		switch end, exists := ends[partition]; {
		case !exists:
			return fmt.Errorf("topic %q has no partition %d", t.name, partition)
		case offset < firsts[partition]:
			return newGap("offsets %d to %d of partition %d were removed before they were read", offset, firsts[partition]-1, partition)
		case offset > end:
			return newGap("offset %d is next, but partition %d ends at %d", offset, partition, end)
		}
	}
	return nil
}
