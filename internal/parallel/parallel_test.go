package parallel

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestEveryTaskRunsOnceEvenWhenNested(t *testing.T) {
	for round := range 200 {
		runs := make([]int, 7*round)
		Threads(3).Each(7, func(outer int) {
			Threads(4).Split(round, func(_, start, end int) {
				for i := start; i < end; i++ {
					runs[outer*round+i]++
				}
			})
		})
		if slices.ContainsFunc(runs, func(n int) bool { return n != 1 }) {
			t.Fatalf("round %d: %v", round, runs)
		}
	}
}

func TestTasksRunAtTheSameTime(t *testing.T) {
	for range 100 {
		var all sync.WaitGroup
		all.Add(5)
		met := make([]bool, 5)
		Threads(5).Each(5, func(task int) {
			all.Done()
			all.Wait()
			met[task] = true
		})
		if slices.Contains(met, false) {
			t.Fatal("Each returned before its tasks")
		}
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "task failed") {
			t.Errorf("got %s", cause)
		}
	}()
	Threads(4).Each(100, func(task int) {
		if task == 50 {
			panic("task failed")
		}
	})
}
