package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/tenondb/tenon/internal/cluster"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func newImportCommand() *cobra.Command {
	var flags engineFlags
	var config cluster.Config
	cmd := &cobra.Command{
		Use:   "import --data DIR --etcd URLS --store URL",
		Short: "Copy a data directory or a backup into a new cluster",
		Long:  "Copy a data directory or a backup into a new cluster, before any of its nodes has started.",
		Args:  noArguments("Name the directory with --data."),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(config.Etcd.Endpoints) == 0 || config.Store == "" {
				return errors.New("--etcd and --store are required")
			}
			return flags.useExisting(func(db *engine.Database) (err error) {
				if config.Dir, err = os.MkdirTemp("", "tenon-import-"); err == nil {
					err = errors.Join(cluster.Import(cmd.Context(), withSecrets(config), db), os.RemoveAll(config.Dir))
				}
				if err != nil {
					return sqlerr.From(err)
				}
				return nil
			})
		},
	}
	cmd.Flags().StringVar(&flags.data, "data", "", "copy the data directory `DIR`")
	addClusterFlags(cmd.Flags(), &config)
	cmd.Flags().StringVar(&config.TLSCert, "tls-cert", "", "show etcd the certificate in `FILE`")
	cmd.Flags().StringVar(&config.TLSKey, "tls-key", "", "read the certificate's private key from `FILE`")
	return cmd
}
