package stream

import (
	"slices"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/types"
)

// feed has a supervisor's feeder write the messages. To Druid, a tombstone is no row.
func (b *batch) feed(numbers []int) error {
	numbers = slices.DeleteFunc(numbers, func(number int) bool { return b.deletes[number] })
	return b.evaluate(numbers, func(messages format.Table) error {
		return b.feeder.Feed(b.in, fed{messages.(*messageTable), b})
	})
}

// fed implements engine.Messages.
type fed struct {
	*messageTable
	batch *batch
}

func (f fed) Len() int { return len(f.numbers) }

func (f fed) Value(message, field int) types.Value { return f.value(f.numbers[message], field) }

func (f fed) Reject(message int, cause error) { f.batch.reject(f.numbers[message], cause) }
