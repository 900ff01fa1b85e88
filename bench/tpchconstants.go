package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// tpchDomains are values that TPC-H's queries may have in place of each other.
var tpchDomains = [][]string{
	{"ALGERIA", "ARGENTINA", "BRAZIL", "CANADA", "EGYPT", "ETHIOPIA", "FRANCE", "GERMANY", "INDIA", "INDONESIA", "IRAN", "IRAQ", "JAPAN",
		"JORDAN", "KENYA", "MOROCCO", "MOZAMBIQUE", "PERU", "CHINA", "ROMANIA", "SAUDI ARABIA", "VIETNAM", "RUSSIA", "UNITED KINGDOM", "UNITED STATES"},
	{"AFRICA", "AMERICA", "ASIA", "EUROPE", "MIDDLE EAST"},
	{"AUTOMOBILE", "BUILDING", "FURNITURE", "MACHINERY", "HOUSEHOLD"},
	{"%BRASS", "%COPPER", "%NICKEL", "%STEEL", "%TIN"},
	{"%green%", "%ivory%", "%khaki%", "%lemon%", "%olive%", "%peach%", "%wheat%"},
	{"forest%", "almond%", "bisque%", "maroon%", "orchid%", "salmon%", "tomato%"},
	{"%special%requests%", "%pending%packages%", "%unusual%accounts%", "%express%deposits%", "%special%accounts%", "%pending%deposits%", "%unusual%requests%"},
	{"MAIL", "SHIP", "RAIL", "TRUCK", "FOB", "REG AIR"},
	{"Brand#12", "Brand#23", "Brand#34", "Brand#45", "Brand#51", "Brand#14", "Brand#25", "Brand#31", "Brand#42", "Brand#53"},
	strings.Fields("10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34"), // country codes
}

var (
	quotedText = regexp.MustCompile(`'[^']*'`)
	largeOrder = regexp.MustCompile(`\) > 300\b`)
)

// varyTPCH returns a query for each round. Dates move back by a day, texts move on in
// their domains, and a large order gets larger. Round 0 has the usual constants.
func (s *settings) varyTPCH(sql string) func(run int) string {
	// The specification scales q11's fraction, and its order leaves ties.
	sql = strings.NewReplacer("0.0001000000", strconv.FormatFloat(0.0001/s.scale, 'f', 10, 64), "value DESC", "value DESC, ps_partkey").Replace(sql)
	return func(run int) string {
		return quotedText.ReplaceAllStringFunc(largeOrder.ReplaceAllString(sql, fmt.Sprint(") > ", 300+run)), func(quoted string) string {
			text := strings.Trim(quoted, "'")
			if day, err := time.Parse(time.DateOnly, text); err == nil {
				return quote(day.AddDate(0, 0, -run).Format(time.DateOnly))
			}
			for _, domain := range tpchDomains {
				if at := slices.Index(domain, text); at >= 0 {
					return quote(domain[(at+run)%len(domain)])
				}
			}
			return quoted
		})
	}
}
