package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"
)

const (
	saleBytes = 200
	// Each sale names one of so many customers and products.
	saleCustomers, saleProducts = 100_000, 10_000
)

// A sale is a message of the ingestion suite.
type sale struct {
	ID       int64     `json:"id"`
	Customer int32     `json:"customer"`
	Product  int32     `json:"product"`
	Quantity int32     `json:"quantity"`
	Price    float64   `json:"price"`
	At       time.Time `json:"at"`
	Status   string    `json:"status"`
	Note     string    `json:"note"`
}

var salesSink = sink{
	setup:   []string{"CREATE TABLE sales (id bigint PRIMARY KEY, customer int, product int, quantity int, price numeric(10, 2), at timestamptz, status text, note text)"},
	options: "table = 'sales'",
	check:   "SELECT count(*), sum(quantity) FROM sales",
}

// sales returns a maker of messages of saleBytes each, whose ids come from their numbers.
func sales(id func(n int) int) messageMaker {
	statuses := []string{"open", "paid", "shipped", "returned"}
	words := []string{"gift ", "wrap ", "leave ", "at ", "door ", "call ", "first ", "fragile ", "second ", "floor ", "after ", "noon ", "ring ", "twice ", "no ", "rush "}
	source := rand.NewPCG(0, 0)
	random := rand.New(source)
	return func(n int) ([]byte, int) {
		source.Seed(uint64(n), 1)
		b := make([]byte, 0, saleBytes+16)
		number := func(before string, value int) { b = strconv.AppendInt(append(b, before...), int64(value), 10) }
		number(`{"id":`, id(n))
		number(`,"customer":`, random.IntN(saleCustomers))
		number(`,"product":`, random.IntN(saleProducts))
		number(`,"quantity":`, 1+random.IntN(20))
		number(`,"price":`, random.IntN(1000))
		number(".", 10+random.IntN(90))
		b = time.UnixMilli(1_767_225_600_000+int64(n)).UTC().AppendFormat(append(b, `,"at":"`...), time.RFC3339Nano)
		b = append(append(append(b, `","status":"`...), statuses[random.IntN(len(statuses))]...), `","note":"`...)
		for len(b) < saleBytes {
			b = append(b, words[random.IntN(len(words))]...)
		}
		return append(b[:saleBytes-2], `"}`...), id(n)
	}
}

func risingID(n int) int { return n }

// scatteredID gives each number below 2³² an id of its own, in no order.
func scatteredID(n int) int { return int(uint32(n) * 2654435761) }

// ingestedMessages is how many a round reads.
func (s *settings) ingestedMessages() int { return int(s.scale * 1_000_000) }

// decoding returns the entrant that only decodes a topic of sales, and answers as salesSink does.
func (t *topic) decoding() entrant {
	return entrant{"encoding/json", func(int) ([][]string, time.Duration, error) {
		var decoded sale
		var quantity int64
		elapsed, err := t.consume(func(value []byte) error {
			err := json.Unmarshal(value, &decoded)
			quantity += int64(decoded.Quantity)
			return err
		})
		return [][]string{{fmt.Sprint(t.messages), fmt.Sprint(quantity)}}, elapsed, err
	}}
}

// runIngest times a subscription into a keyed table, with every commit synced.
func runIngest(s *settings) error {
	return s.withKafka(func(k *kafka) error {
		n := s.ingestedMessages()
		table := s.newReport(fmt.Sprintf("Ingestion of %d JSON messages of %d bytes, ms", n, saleBytes), "Tenon", "encoding/json alone")
		for _, c := range []struct {
			name string
			id   func(int) int
		}{{"rising keys", risingID}, {"scattered keys", scatteredID}} {
			if !s.wants(c.name) {
				continue
			}
			t, err := k.newTopic(n, sales(c.id))
			if err == nil {
				err = table.run(c.name, []entrant{t.ingesting("Tenon", salesSink), t.decoding()})
			}
			if err != nil {
				return err
			}
		}
		if len(table.results) == 0 {
			return nil
		}
		return k.reportDelays("the table", salesSink, sales(risingID), float64(n)/median(table.results[0].times[0])*1000)
	})
}
