package bind

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// The options that place a table in a cluster. Each may need those before it.
const (
	rulesOption        = "rules"
	distributionOption = "distribution"
	distributeByOption = "distribute_by"
	partitionsOption   = "partitions"
	tiersOption        = "tiers"
	replicasOption     = "replicas"
)

var placementOptions = []string{rulesOption, distributionOption, distributeByOption, partitionsOption, tiersOption, replicasOption}

const (
	defaultPartitions = 16
	maxPartitions     = 4096
	maxReplicas       = 1000
)

func (d *draft) setPlacement(option, text string) (err error) {
	switch option {
	case rulesOption:
		d.Rules, err = catalog.ParseRules([]byte(text))
		return err
	case distributionOption:
		return d.setDistribution(strings.ToLower(text))
	case tiersOption:
		return d.setTiers(text)
	case replicasOption:
		return d.setReplicas(text)
	}
	if d.Hashing == nil {
		return badOption(`parameter "%s" requires %s = 'hash'`, option, distributionOption)
	}
	if d.Hashing = new(*d.Hashing); option == partitionsOption {
		d.Hashing.Partitions, err = wholeOption(option, text, maxPartitions)
		return err
	}
	return d.setDistributeBy(text)
}

func wholeOption(option, text string, most int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 1 || n > most {
		return 0, badOption(`invalid value for parameter "%s": "%s"`, option, text).WithHint("Write a whole number from 1 to %d.", most)
	}
	return n, nil
}

// standingRule returns the table's rule for all time, which the simple options change.
func (d *draft) standingRule() *catalog.Rule {
	d.Rules = slices.Clone(d.Rules)
	at := slices.IndexFunc(d.Rules, catalog.Rule.IsForever)
	if at < 0 {
		at, d.Rules = len(d.Rules), append(d.Rules, catalog.Forever(catalog.LoadRule))
	}
	return &d.Rules[at]
}

func (d *draft) setDistribution(way string) error {
	kind := catalog.LoadRule
	switch way {
	case "broadcast":
		kind, d.Hashing = catalog.BroadcastRule, nil
	case "spread":
		d.Hashing = nil
	case "hash":
		if d.Hashing == nil {
			d.Hashing = &catalog.Hashing{Partitions: defaultPartitions}
		}
	default:
		return badOption(`invalid value for parameter "%s": "%s"`, distributionOption, way).WithHint("Write spread, hash or broadcast.")
	}
	if rule := d.standingRule(); rule.Kind() != kind {
		*rule = catalog.Forever(kind)
	}
	return nil
}

func (d *draft) setDistributeBy(text string) error {
	elems, ok := sortKeysOf(text)
	if !ok || slices.ContainsFunc(elems, hasDirection) {
		return badOption(`invalid value for parameter "%s": "%s"`, distributeByOption, text).WithHint("Write a list of columns, such as 'tenant, id'.")
	}
	index, err := d.indexOn(elems)
	d.Hashing.Fields = index.Fields
	return err
}

func (d *draft) setTiers(text string) error {
	tiers := strings.Split(text, ",")
	for i := range tiers {
		if tiers[i] = strings.TrimSpace(tiers[i]); tiers[i] == "" {
			return badOption(`invalid value for parameter "%s": "%s"`, tiersOption, text).WithHint("Write a list of names, such as 'hot,cold'.")
		}
	}
	switch rule := d.standingRule(); rule.Kind() {
	case catalog.BroadcastRule:
		rule.Tiers = tiers
	case catalog.LoadRule:
		replicas := slices.Max(append(slices.Collect(maps.Values(rule.Replicas)), 1))
		rule.Replicas = map[string]int{}
		for _, tier := range tiers {
			rule.Replicas[tier] = replicas
		}
	default:
		return badOption(`parameter "%s" does not go with a rule that drops forever`, tiersOption)
	}
	return nil
}

func (d *draft) setReplicas(text string) error {
	n, err := wholeOption(replicasOption, text, maxReplicas)
	rule := d.standingRule()
	if rule.Kind() != catalog.LoadRule {
		return badOption(`parameter "%s" does not go with a rule of type %s`, replicasOption, rule.Type)
	}
	if rule.Replicas = maps.Clone(rule.Replicas); len(rule.Replicas) == 0 {
		rule.Replicas = catalog.Forever(catalog.LoadRule).Replicas
	}
	for tier := range rule.Replicas {
		rule.Replicas[tier] = n
	}
	return err
}

func (d *draft) resetPlacement(option string) error {
	switch option {
	case rulesOption:
		d.Rules = nil
	case distributionOption:
		d.Hashing, d.Rules = nil, slices.DeleteFunc(slices.Clone(d.Rules), catalog.Rule.IsForever)
	case distributeByOption:
		d.Hashing = nil
	case partitionsOption:
		return d.setPlacement(option, strconv.Itoa(defaultPartitions))
	case replicasOption:
		return d.setReplicas(strconv.Itoa(catalog.DefaultReplicas))
	case tiersOption:
		if rule := d.standingRule(); rule.Kind() == catalog.BroadcastRule {
			rule.Tiers = nil
			return nil
		}
		return d.setTiers(catalog.DefaultTier)
	}
	return nil
}

// checkHashing runs once a statement has made all its changes. A table is hashed by its
// primary key unless it says otherwise.
func (d *draft) checkHashing() error {
	if len(d.Rules) == 0 {
		d.Rules = nil
	}
	if d.Hashing == nil {
		return nil
	}
	if key := d.PrimaryKey(); d.Hashing.Fields == nil && key != nil {
		d.Hashing = &catalog.Hashing{Fields: key.Fields, Partitions: d.Hashing.Partitions}
	} else if d.Hashing.Fields == nil {
		return badOption(`%s = 'hash' requires %s, or a primary key`, distributionOption, distributeByOption)
	}
	for _, field := range d.Hashing.Fields {
		if c := d.Columns[field]; c.Type.NeedsKey() {
			return sqlerr.Unsupported(`distributing by column "%s" of type %s`, c.Name, c.DeclaredType())
		}
	}
	return nil
}

func sameHashing(a, b *catalog.Hashing) bool {
	return a == b || a != nil && b != nil && a.Partitions == b.Partitions && slices.Equal(a.Fields, b.Fields)
}
