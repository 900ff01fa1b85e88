package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// Of each 50 events in Nexmark, one is a person, three are auctions and the rest are bids.
// They come 100 µs apart.
const (
	nexmarkCycle    = 50
	auctionsInCycle = 3
	eventGap        = 100 * time.Microsecond
	// openAuctions is how many of the latest auctions get bids, and activePeople who bids and sells.
	openAuctions, activePeople = 100, 1000
)

// An event has the fields of its kind, and padding to the usual size of that kind.
type event struct {
	Table    string `json:"kind"`
	At       string `json:"made"`
	ID       int    `json:"id,omitempty"`
	Name     string `json:"name,omitempty"`
	City     string `json:"city,omitempty"`
	State    string `json:"state,omitempty"`
	Item     string `json:"item,omitempty"`
	Seller   int    `json:"seller,omitempty"`
	Category int    `json:"category,omitempty"`
	Reserve  int    `json:"reserve,omitempty"`
	Expires  string `json:"expires,omitempty"`
	Auction  int    `json:"auction,omitempty"`
	Bidder   int    `json:"bidder,omitempty"`
	Price    int    `json:"price,omitempty"`
	Channel  string `json:"channel,omitempty"`
	Extra    string `json:"extra"`
}

func eventTime(n int) string {
	return time.Unix(1_767_225_600, 0).Add(time.Duration(n) * eventGap).UTC().Format("2006-01-02 15:04:05.000")
}

// nexmarkEvent returns the nth event. Half of the bids go to one hot auction at a time, and
// three quarters of the auctions come from one hot seller.
func nexmarkEvent(n int) event {
	random := rand.New(rand.NewPCG(uint64(n), 2))
	letters := func(count int) string {
		text := make([]byte, count)
		for i := range text {
			text[i] = 'a' + byte(random.IntN(26))
		}
		return string(text)
	}
	recent := func(last, among, hotOdds int) int {
		if random.IntN(hotOdds) > 0 {
			return last/100*100 + 1
		}
		return max(last-random.IntN(among), 1)
	}
	cycle, place := n/nexmarkCycle, n%nexmarkCycle
	e := event{At: eventTime(n)}
	switch {
	case place == 0:
		state := strings.Fields("AZ CA ID OR WA WY")[random.IntN(6)]
		e.Table, e.ID, e.Name, e.City, e.State, e.Extra = "person", cycle+1, letters(12), fmt.Sprint("city ", random.IntN(10)), state, letters(130)
	case place <= auctionsInCycle:
		lasts := 1 + random.IntN(2*openAuctions*nexmarkCycle/auctionsInCycle)
		e.Table, e.ID, e.Item, e.Expires, e.Extra = "auction", cycle*auctionsInCycle+place, letters(16), eventTime(n+lasts), letters(400)
		e.Seller, e.Category, e.Reserve = recent(cycle+1, activePeople, 4), 10+random.IntN(5), 1+random.IntN(1_000_000)
	default:
		e.Table, e.Auction, e.Bidder = "bid", recent((cycle+1)*auctionsInCycle, openAuctions, 2), recent(cycle+1, activePeople, 4)
		e.Price, e.Channel, e.Extra = 1+random.IntN(100_000_000), fmt.Sprint("channel ", random.IntN(4)), letters(50)
	}
	return e
}

// nexmarkMessages makes the stream without one kind of event, which a query does not read.
func nexmarkMessages(withBids bool) messageMaker {
	return func(n int) ([]byte, int) {
		number := n/(auctionsInCycle+1)*nexmarkCycle + n%(auctionsInCycle+1)
		if withBids {
			number = n/(nexmarkCycle-1)*nexmarkCycle + n%(nexmarkCycle-1) + 1
		}
		message, _ := json.Marshal(nexmarkEvent(number)) // numbers and texts cannot fail
		return message, n
	}
}
