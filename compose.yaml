# A cluster on one host: a broker, three data nodes in two tiers, and an ingest node.
# Untried: no Docker engine has run this file. docs/cluster.md says what was checked.
name: tenon

x-node: &node
  build: .
  restart: unless-stopped
  volumes: [store:/store, certificate:/certificate:ro]
  depends_on:
    etcd: {condition: service_healthy}
    certificate: {condition: service_completed_successfully}
  environment:
    TENON_PASSWORD: ${TENON_PASSWORD:?choose the password of the user tenon}
    TENON_CLUSTER_SECRET: ${TENON_CLUSTER_SECRET:?choose a secret for the nodes}
    TENON_ETCD: http://etcd:2379
    TENON_STORE: file:///store
    TENON_MEMORY: ${TENON_MEMORY:-1GB}
    TENON_TLS_CERT: /certificate/cert.pem
    TENON_TLS_KEY: /certificate/key.pem
    TENON_TLS_CA: /certificate/cert.pem

x-tools: &tools
  build:
    dockerfile_inline: |
      FROM debian:trixie-slim
      RUN apt-get update && apt-get install -y --no-install-recommends etcd-server etcd-client openssl

services:
  broker:
    <<: *node
    command: serve --node broker --flight broker:8815 --roles broker
    ports: ["127.0.0.1:5433:5433", "127.0.0.1:8888:8888"]
  hot1:
    <<: *node
    command: serve --node hot1 --flight hot1:8815 --roles data --tier hot
  hot2:
    <<: *node
    command: serve --node hot2 --flight hot2:8815 --roles data --tier hot
  cold1:
    <<: *node
    command: serve --node cold1 --flight cold1:8815 --roles data --tier cold
  ingest:
    <<: *node
    command: serve --node ingest --flight ingest:8815 --roles ingest

  etcd:
    <<: *tools
    restart: unless-stopped
    command: etcd --data-dir /etcd/data --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://etcd:2379
    volumes: [etcd:/etcd]
    healthcheck: {test: [CMD, etcdctl, endpoint, health], interval: 2s, retries: 30}

  # Nodes need TLS between them. They share one certificate, which is its own authority.
  certificate:
    <<: *tools
    working_dir: /certificate
    volumes: [certificate:/certificate]
    command:
      - sh
      - -ec
      - >-
        test -f cert.pem || openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 3650
        -keyout key.pem -out cert.pem -subj /CN=tenon
        -addext subjectAltName=DNS:broker,DNS:hot1,DNS:hot2,DNS:cold1,DNS:ingest,DNS:localhost,IP:127.0.0.1;
        chown 10001 key.pem

volumes:
  store:
  etcd:
  certificate:
