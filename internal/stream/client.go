package stream

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tenondb/tenon/internal/catalog"
)

// clientOptions reads the connection's files anew, so that a retry finds a renewed certificate.
func clientOptions(connection string) ([]kgo.Opt, error) {
	c, err := catalog.ParseConnection(connection)
	if err != nil {
		return nil, err
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...), kgo.ClientID("tenon"), kgo.DisableClientMetrics(),
		kgo.RequestRetries(1), // the reader tries again, and shows why meanwhile
		kgo.MetadataMinAge(100 * time.Millisecond),
	}
	switch secret := (scram.Auth{User: c.User, Pass: c.Password}); c.Mechanism {
	case catalog.SASLPlain:
		options = append(options, kgo.SASL(plain.Auth{User: c.User, Pass: c.Password}.AsMechanism()))
	case catalog.SASLScram256:
		options = append(options, kgo.SASL(secret.AsSha256Mechanism()))
	case catalog.SASLScram512:
		options = append(options, kgo.SASL(secret.AsSha512Mechanism()))
	}
	if !c.TLS {
		return options, nil
	}
	config, err := tlsConfig(c)
	return append(options, kgo.DialTLSConfig(config)), err
}

func tlsConfig(c catalog.Connection) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.Authority != "" {
		certificates, err := os.ReadFile(c.Authority)
		if err != nil {
			return nil, fmt.Errorf("could not read tls_ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("%s holds no certificate", c.Authority)
		}
	}
	if c.Certificate != "" {
		pair, err := tls.LoadX509KeyPair(c.Certificate, c.Key)
		if err != nil {
			return nil, fmt.Errorf("could not read tls_cert and tls_key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
