package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// sendEvery is the producer's rhythm. Kafka's own gathers messages for as long.
const sendEvery = 5 * time.Millisecond

// A probe is the last message of one sending, as the broker acknowledged it.
type probe struct {
	*kgo.Record
	acknowledged time.Time
	err          error
}

// reportDelays prints how soon messages are visible at shares of the top rate.
func (k *kafka) reportDelays(place string, to sink, message messageMaker, topRate float64) error {
	fmt.Printf("\n### From the broker's acknowledgement to visible in %s, ms\n\n| Rate | Messages a second | Median | 99th percentile |\n|---|--:|--:|--:|\n", place)
	for _, share := range []float64{0.5, 0.25, 0.1} {
		delays, err := k.delays(message, share*topRate, 5*time.Second, func(t *topic, measure func(ask func(string) error) error) error {
			return k.withSink(to, func(p *process) error {
				if _, err := t.catchUp(p, to); err != nil {
					return err
				}
				return measure(func(sql string) error { return field{p}.exec(sql) })
			})
		})
		if err != nil {
			return err
		}
		fmt.Printf("| %g of the top | %.0f | %.1f | %.1f |\n", share, share*topRate, median(delays), delays[len(delays)*99/100])
	}
	return nil
}

// A subscriber has a database catch up with a topic, and then calls measure with a way to ask it.
type subscriber func(t *topic, measure func(ask func(sql string) error) error) error

// delays sends messages at a rate for a while. It returns, in ascending milliseconds,
// how long after its acknowledgement each probe was visible.
func (k *kafka) delays(message messageMaker, perSecond float64, span time.Duration, subscribe subscriber) (delays []float64, _ error) {
	t, err := k.newTopic(topicPartitions, message)
	if err != nil {
		return nil, err
	}
	producer, err := k.NewClient(kgo.ProducerLinger(sendEvery/2), kgo.MaxBufferedRecords(int(perSecond*span.Seconds())+1))
	if err != nil {
		return nil, err
	}
	defer producer.Close()
	// The producer shares the cores, so its messages are made beforehand.
	records := make([]*kgo.Record, int(perSecond*span.Seconds()))
	for i := range records {
		records[i] = t.next(message)
	}
	err = subscribe(t, func(ask func(string) error) (err error) {
		for sent := range sendSteadily(producer, records, max(int(perSecond*sendEvery.Seconds()), 1)) {
			if err = cmp.Or(err, sent.err); err == nil {
				err = ask(fmt.Sprintf(`SELECT wait_for_offsets('s', '{"%d": %d}')`, sent.Partition, sent.Offset+1))
				delays = append(delays, time.Since(sent.acknowledged).Seconds()*1000)
			}
		}
		return err
	})
	slices.Sort(delays)
	return delays, err
}

// sendSteadily keeps to its schedule whatever becomes of the probes, so that a stall cannot thin them out.
func sendSteadily(producer *kgo.Client, records []*kgo.Record, atOnce int) <-chan probe {
	probes := make(chan probe, len(records)/atOnce+1)
	go func() {
		defer close(probes)
		ctx, due := context.Background(), time.Now()
		for some := range slices.Chunk(records, atOnce) {
			time.Sleep(time.Until(due))
			for _, r := range some[:len(some)-1] {
				producer.Produce(ctx, r, nil)
			}
			producer.Produce(ctx, some[len(some)-1], func(r *kgo.Record, err error) { probes <- probe{r, time.Now(), err} })
			due = due.Add(sendEvery)
		}
		_ = producer.Flush(ctx) // it fails only if its context ends
	}()
	return probes
}
