# From the top of the checkout: docker build --file deploy/Dockerfile --tag feedloom .
FROM rust:1.95-bookworm AS build
# With npm, the playground is embedded.
RUN apt-get update && apt-get install --yes --no-install-recommends npm
WORKDIR /source
COPY . .
RUN cargo install --locked --path server --root /usr/local

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /data feedloom
COPY --from=build /usr/local/bin/feedloom /usr/local/bin/
USER feedloom
WORKDIR /data
VOLUME /data
ENV FEEDLOOM_LISTEN=0.0.0.0:8000
EXPOSE 8000
ENTRYPOINT ["feedloom"]
CMD ["serve"]
