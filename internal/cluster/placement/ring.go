package placement

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/tenondb/tenon/internal/kernel"
)

// pointsPerNode evens out the shares of a ring.
const pointsPerNode = 64

// A ring is consistent hashing with bounded loads (Mirrokni et al., 2018). Things are spread
// evenly over its members, and few move when one comes or goes.
type ring struct {
	members int
	points  []point
}

type point struct {
	hash   uint64
	member int
}

// rings are those made lately, by their members' names. Every query asks for the same few.
var rings struct {
	sync.Mutex
	made map[string]*ring
}

const maxRings = 64

func ringOf(names []string) *ring {
	key := strings.Join(names, "\x00")
	rings.Lock()
	defer rings.Unlock()
	if r := rings.made[key]; r != nil {
		return r
	}
	r := &ring{members: len(names)}
	for member, name := range names {
		for i := range uint64(pointsPerNode) {
			r.points = append(r.points, point{kernel.Combine(kernel.HashString(name), i), member})
		}
	}
	slices.SortFunc(r.points, func(a, b point) int { return cmp.Compare(a.hash, b.hash) })
	if rings.made == nil || len(rings.made) >= maxRings {
		rings.made = map[string]*ring{}
	}
	rings.made[key] = r
	return r
}

func (r *ring) find(group string, number int) int {
	hash := kernel.Combine(kernel.HashString(group), uint64(number))
	return sort.Search(len(r.points), func(i int) bool { return r.points[i].hash >= hash })
}

// deal gives each of a group's n things its first member. None gets more than its share,
// rounded up.
func (r *ring) deal(group string, n int) []int {
	first, loads, most := make([]int, n), map[int]int{}, (n+r.members-1)/r.members
	for number := range first {
		at := r.find(group, number)
		for loads[r.points[at%len(r.points)].member] == most {
			at++
		}
		first[number] = r.points[at%len(r.points)].member
		loads[first[number]]++
	}
	return first
}

// holders returns the first member of a thing, and then others until there are so many.
func (r *ring) holders(group string, number, first, count int) []int {
	found := []int{first}
	for at := r.find(group, number); len(found) < min(count, r.members); at++ {
		if member := r.points[at%len(r.points)].member; !slices.Contains(found, member) {
			found = append(found, member)
		}
	}
	return found
}
