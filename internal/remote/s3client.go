package remote

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// clientLife is how soon new keys in the credentials file are used.
const clientLife = time.Minute

var shared struct {
	sync.Mutex
	client      *minio.Client
	environment []string
	made        time.Time
}

// sharedClient serves all locations, as finding the keys and a bucket's region may take requests.
func sharedClient() (*minio.Client, error) {
	environment := slices.DeleteFunc(os.Environ(), func(entry string) bool { return !strings.HasPrefix(entry, "AWS_") })
	shared.Lock()
	defer shared.Unlock()
	if time.Since(shared.made) > clientLife || !slices.Equal(environment, shared.environment) {
		client, err := NewS3Client(partTries)
		if err != nil {
			return nil, err
		}
		shared.client, shared.environment, shared.made = client, environment, time.Now()
	}
	return shared.client, nil
}

// NewS3Client returns a client for the server and the keys that the environment names. It
// tries each request some times.
func NewS3Client(tries int) (*minio.Client, error) {
	given := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	endpoint, err := url.Parse(cmp.Or(given, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "AWS_ENDPOINT_URL must be like https://host:port")
	}
	keys, err := findKeys(given == "")
	if err != nil {
		return nil, err
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds: keys, Secure: endpoint.Scheme == "https", Transport: transport(), MaxRetries: tries,
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
	})
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "cannot use the S3 endpoint %s: %v", endpoint.Host, err)
	}
	return client, nil
}

// findKeys takes the first source that has any. With none, requests are not signed.
func findKeys(onAWS bool) (*credentials.Credentials, error) {
	sources := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	hasRole := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")+os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != ""
	if hasRole {
		sources = append(sources, &credentials.IAM{Client: &http.Client{Transport: transport()}})
	} else if onAWS && !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		// Off EC2, nothing answers. A proxy would answer with its own machine's role.
		sources = append(sources, &credentials.IAM{Client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Second}})
	}
	var err error
	for _, source := range sources {
		keys := credentials.New(source)
		var found credentials.Value
		if found, err = keys.GetWithContext(nil); err == nil && found.AccessKeyID != "" {
			return keys, nil
		}
	}
	if hasRole && err != nil {
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "could not get the keys of the AWS role: %v", err)
	}
	return credentials.NewStatic("", "", "", credentials.SignatureAnonymous), nil
}
