# Untried: no Docker engine has built this file. docs/cluster.md says what was checked.

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY *.go ./
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /tenon ./cmd/tenon

FROM debian:trixie-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 tenon && install -d -o tenon /data /store
COPY --from=build /tenon /usr/local/bin/tenon
USER 10001
WORKDIR /data
# These addresses are refused until TENON_PASSWORD is set.
ENV TENON_DATA=/data/db TENON_PG=0.0.0.0:5433 TENON_HTTP=0.0.0.0:8888
EXPOSE 5433 8888
VOLUME /data
ENTRYPOINT ["tenon"]
CMD ["serve"]
