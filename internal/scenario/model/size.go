package model

import (
	"fmt"
	"math/big"
)

// A share is a type's count, as a multiple of that of the root that reached it.
type share struct {
	root  *Type
	ratio *big.Rat
}

// arrange walks the lines breadth first from each root, and sizes the round.
func arrange(lines []*Line, scale int) (*Scenario, error) {
	s, shares := new(Scenario), map[*Type]share{}
	reach := func(t *Type, of share) {
		shares[t], t.Index = of, len(s.Types)
		s.Types = append(s.Types, t)
	}
	for _, first := range lines {
		root := first.Parent
		if _, reached := shares[root]; reached {
			continue
		}
		s.Roots = append(s.Roots, root)
		reach(root, share{root, big.NewRat(1, 1)})
		for i := root.Index; i < len(s.Types); i++ {
			for _, l := range s.Types[i].Lines {
				l.Index = len(s.Lines)
				s.Lines = append(s.Lines, l)
				if _, reached := shares[l.Child]; !reached {
					reach(l.Child, share{root, new(big.Rat).Mul(shares[l.Parent].ratio, big.NewRat(int64(l.C), int64(l.P)))})
				}
			}
		}
	}
	tooLarge := fmt.Errorf("a round would have more than %d entities and links; lower the weights or roundScale", MaxRound)
	rootCounts := map[*Type]*big.Rat{}
	for _, root := range s.Roots {
		count := leastCount(root, s.Lines, shares)
		rootCounts[root] = new(big.Rat).SetInt(count.Mul(count, big.NewInt(int64(scale))))
	}
	size := 0
	for _, t := range s.Types {
		count := new(big.Rat).Mul(shares[t].ratio, rootCounts[shares[t].root]).Num()
		if count.Cmp(big.NewInt(MaxRound)) > 0 {
			return nil, tooLarge
		}
		t.First, t.Count = size, int(count.Int64())
		size += t.Count
	}
	for _, l := range s.Lines {
		l.First = size
		if size += l.Links(); size > MaxRound {
			return nil, tooLarge
		}
	}
	return s, nil
}

// leastCount returns the fewest roots that give every line a multiple of P
// parents and at least C children, among the types that this root sizes.
func leastCount(root *Type, lines []*Line, shares map[*Type]share) *big.Int {
	step, least := big.NewInt(1), big.NewRat(1, 1)
	for _, l := range lines {
		if parent := shares[l.Parent]; parent.root == root {
			groups := new(big.Rat).Quo(parent.ratio, big.NewRat(int64(l.P), 1)).Denom()
			common := new(big.Int).GCD(nil, nil, step, groups)
			step.Mul(step, groups).Quo(step, common)
		}
		if child := shares[l.Child]; child.root == root {
			if needed := new(big.Rat).Quo(big.NewRat(int64(l.C), 1), child.ratio); needed.Cmp(least) > 0 {
				least = needed
			}
		}
	}
	steps := least.Quo(least, new(big.Rat).SetInt(step))
	whole := new(big.Int).Quo(steps.Num(), steps.Denom())
	if !steps.IsInt() {
		whole.Add(whole, big.NewInt(1))
	}
	return whole.Mul(whole, step)
}
