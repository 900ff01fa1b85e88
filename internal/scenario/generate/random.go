package generate

import (
	"math"
	"math/bits"
)

// random is SplitMix64. It is written out, with the draws made from it, because
// math/rand does not promise the same values in every release.
type random uint64

func (r *random) next() uint64 {
	*r += 0x9e3779b97f4a7c15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// below returns a number from 0 up to n, or 0 if n is 0.
func (r *random) below(n uint64) uint64 {
	high, _ := bits.Mul64(r.next(), n)
	return high
}

// odds is a probability in units of 2⁻⁵³.
type odds uint64

func oddsOf(ratio float64) odds { return odds(ratio * (1 << 53)) }

func (r *random) chance(o odds) bool { return o != 0 && odds(r.next()>>11) < o }

// A zipf draws ranks without replacement, the kth with a weight of k to the power of -exponent.
type zipf struct {
	weights []uint64
	sums    []uint64 // a Fenwick tree of the weights that may still be drawn
	total   uint64
}

// heaviest is the first rank's weight. A round's worth of them fits 64 bits.
const heaviest = 1 << 39

func newZipf(n int, exponent float64) *zipf {
	z := &zipf{weights: make([]uint64, n), sums: make([]uint64, n+1)}
	for rank := range n {
		z.weights[rank] = max(1, uint64(heaviest/power(float64(rank+1), exponent)))
		z.add(rank, z.weights[rank])
	}
	return z
}

// power uses only products and square roots, which IEEE 754 rounds alike everywhere.
// The last bit of math.Pow depends on the processor, as does a sum of products.
func power(base, exponent float64) float64 {
	result := 1.0
	for range int(exponent) {
		result *= base
	}
	for fraction := uint32(uint64(exponent * (1 << 32))); fraction != 0; fraction <<= 1 {
		if base = math.Sqrt(base); fraction>>31 == 1 {
			result *= base
		}
	}
	return result
}

func (z *zipf) add(rank int, weight uint64) {
	z.total += weight
	for i := rank + 1; i < len(z.sums); i += i & -i {
		z.sums[i] += weight
	}
}

// draw fills ranks with distinct ones.
func (z *zipf) draw(r *random, ranks []int32) {
	for i := range ranks {
		rank, rest := 0, r.below(z.total)
		for step := 1 << bits.Len(uint(len(z.weights))); step > 0; step >>= 1 {
			if next := rank + step; next < len(z.sums) && z.sums[next] <= rest {
				rank, rest = next, rest-z.sums[next]
			}
		}
		ranks[i] = int32(rank)
		z.add(rank, -z.weights[rank])
	}
	for _, rank := range ranks {
		z.add(int(rank), z.weights[rank])
	}
}
