package main

import (
	"os"

	"github.com/spf13/pflag"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/cluster"
)

// clusterFlags mean nothing without --etcd.
var clusterFlags = []string{"etcd-prefix", "store", "tls-ca", "roles", "tier", "node", "flight", "lease", "keep-unused", "load-rate"}

// addClusterFlags adds those that say which cluster is meant.
func addClusterFlags(flags *pflag.FlagSet, c *cluster.Config) {
	flags.StringSliceVar(&c.Etcd.Endpoints, "etcd", nil, "the cluster's etcd, at `URLS` with commas between")
	flags.StringVar(&c.Etcd.Prefix, "etcd-prefix", cluster.DefaultPrefix, "start the cluster's keys in etcd with `TEXT`")
	flags.StringVar(&c.Store, "store", "", "the cluster's files, at the `URL` s3://bucket/prefix or file:///dir")
	flags.StringVar(&c.TLSCA, "tls-ca", "", "trust peers and etcd if the authority in `FILE` has signed their certificates")
}

func addNodeFlags(flags *pflag.FlagSet, c *cluster.Config) {
	flags.StringSliceVar(&c.Roles, "roles", cluster.Roles, "take these `ROLES` in the cluster")
	flags.StringVar(&c.Tier, "tier", catalog.DefaultTier, "belong to the tier `NAME`")
	flags.StringVar(&c.Name, "node", "", "be known as `NAME` (default: the address of --flight)")
	flags.StringVar(&c.Flight, "flight", cluster.DefaultFlight, "serve the other nodes at `ADDR`")
	flags.DurationVar(&c.Lease, "lease", cluster.DefaultLease, "count as lost after a silence of this `DURATION`")
	flags.DurationVar(&c.KeepUnused, "keep-unused", cluster.DefaultKeepUnused, "as coordinator, keep files that no table needs for this `DURATION`")
	flags.Func("load-rate", "fetch segments ahead at up to `SIZE` a second, unless they are broadcast (default 100MB)", sizeInto(&c.LoadRate))
}

// withSecrets adds what has no flag, so that it shows in no list of processes.
func withSecrets(c cluster.Config) cluster.Config {
	c.Secret, c.Etcd.User, c.Etcd.Password = os.Getenv("TENON_CLUSTER_SECRET"), os.Getenv("TENON_ETCD_USER"), os.Getenv("TENON_ETCD_PASSWORD")
	return c
}
