//! Settings. Each has one name as a flag, a variable and a TOML key, and they win in that order.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::anyhow;
use clap::Args;
use feedloom_entity::Network;
use humantime_serde::re::humantime::parse_duration;
use serde::Deserialize;

use super::bluesky::BlueskySettings;
use super::chains::ChainSettings;
use super::input_limits::{InputLimitArgs, InputLimits};
use crate::actions::ActionSettings;
use crate::graphql::Limits;
use crate::http::{ClientLimits, FeedGenerator, JwtSettings};
use crate::index::{History, Policy};
use crate::source::bluesky::Did;
use crate::text::read_file;
use crate::time;

#[derive(Args)]
pub struct DatabaseArgs {
    /// sqlite://FILE or postgres://…; DATABASE_URL works too [default: sqlite://feedloom.db]
    #[arg(long, value_name = "URL", env = "FEEDLOOM_DATABASE_URL", hide_env_values = true)]
    database_url: Option<String>,
    /// A TOML file of settings
    #[arg(long, value_name = "FILE", env = "FEEDLOOM_CONFIG")]
    config: Option<PathBuf>,
}

impl DatabaseArgs {
    /// For a command that does not serve.
    pub fn settings(self) -> anyhow::Result<Settings> {
        Settings::load(self, ServerSettings::default())
    }
}

#[derive(Default, Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    /// The address to listen on [default: 127.0.0.1:8000]
    #[arg(long, value_name = "ADDR", env = "FEEDLOOM_LISTEN")]
    listen: Option<String>,
    /// The origins whose pages may call the API, separated by commas [default: any]
    #[arg(long, value_name = "ORIGINS", env = "FEEDLOOM_CORS_ORIGINS", value_delimiter = ',')]
    cors_origins: Option<Vec<String>>,
    /// A streaming replica of the PostgreSQL database, for queries to read from
    #[arg(long, value_name = "URL", env = "FEEDLOOM_REPLICA_URL", hide_env_values = true)]
    replica_url: Option<String>,
    /// How long the cursors of ranked lists work [default: 1h]
    #[arg(long, value_name = "DURATION", env = "FEEDLOOM_WALK_HISTORY", value_parser = parse_duration)]
    #[serde(with = "humantime_serde")]
    walk_history: Option<Duration>,
    /// How far back a subscription can resume [default: 24h]
    #[arg(long, value_name = "DURATION", env = "FEEDLOOM_LIVE_HISTORY", value_parser = parse_duration)]
    #[serde(with = "humantime_serde")]
    live_history: Option<Duration>,
    /// Prune the public networks' posts, votes and reposts once they are this old, as in 3d [default: never]
    #[arg(long, value_name = "DURATION", env = "FEEDLOOM_RETAIN", value_parser = parse_duration)]
    #[serde(with = "humantime_serde")]
    retain: Option<Duration>,
    /// Memory for cached posts, accounts, follows and responses [default: 272]
    #[arg(long, value_name = "MB", env = "FEEDLOOM_CACHE_MEGABYTES")]
    cache_megabytes: Option<u32>,
    /// The largest request body or WebSocket message; without the admin token, at most twice the next two together [default: 4194304]
    #[arg(long, help_heading = "Limits", value_name = "BYTES", env = "FEEDLOOM_MAX_REQUEST_BYTES")]
    max_request_bytes: Option<usize>,
    /// The longest query, without the admin token [default: 131072]
    #[arg(long, help_heading = "Limits", value_name = "BYTES", env = "FEEDLOOM_MAX_QUERY_BYTES")]
    max_query_bytes: Option<usize>,
    /// The most variables, as JSON, without the admin token [default: 65536]
    #[arg(
        long,
        help_heading = "Limits",
        value_name = "BYTES",
        env = "FEEDLOOM_MAX_VARIABLES_BYTES"
    )]
    max_variables_bytes: Option<usize>,
    /// How many fields, aliases, spreads and directives a query may expand to [default: 10000]
    #[arg(long, help_heading = "Limits", value_name = "N", env = "FEEDLOOM_MAX_SELECTIONS")]
    max_selections: Option<u64>,
    /// How deep a query may nest fields [default: 32]
    #[arg(long, help_heading = "Limits", value_name = "N", env = "FEEDLOOM_MAX_DEPTH")]
    max_depth: Option<usize>,
    /// How many fields a query could return [default: 100000]
    #[arg(long, help_heading = "Limits", value_name = "N", env = "FEEDLOOM_MAX_COST")]
    max_cost: Option<u64>,
    /// The most of users' text in one response [default: 16777216]
    #[arg(
        long,
        help_heading = "Limits",
        value_name = "BYTES",
        env = "FEEDLOOM_MAX_RESPONSE_BYTES"
    )]
    max_response_bytes: Option<usize>,
    /// How long a query may run [default: 10s]
    #[arg(long, help_heading = "Limits", value_name = "DURATION", env = "FEEDLOOM_MAX_QUERY_TIME", value_parser = parse_duration)]
    #[serde(with = "humantime_serde")]
    max_query_time: Option<Duration>,
    /// Requests a second from one client, in bursts of 20 times that; 0 for no limit [default: 100]
    #[arg(long, help_heading = "Limits", value_name = "N", env = "FEEDLOOM_RATE_LIMIT")]
    rate_limit: Option<u32>,
    /// The addresses and networks whose X-Forwarded-For is believed, separated by commas [default: loopback]
    #[arg(
        long,
        help_heading = "Limits",
        value_name = "CIDRS",
        env = "FEEDLOOM_TRUSTED_PROXIES",
        value_delimiter = ','
    )]
    trusted_proxies: Option<Vec<String>>,
    /// How many connections and subscriptions one client may have open; 0 for no limit [default: 2000]
    #[arg(
        long,
        help_heading = "Limits",
        value_name = "N",
        env = "FEEDLOOM_MAX_CLIENT_CONNECTIONS"
    )]
    max_client_connections: Option<usize>,
    /// How many operations one WebSocket may carry at once [default: 100]
    #[arg(long, help_heading = "Limits", value_name = "N", env = "FEEDLOOM_MAX_SOCKET_OPERATIONS")]
    max_socket_operations: Option<usize>,
    /// How many subscriptions may be open in all [default: 20000]
    #[arg(long, help_heading = "Limits", value_name = "N", env = "FEEDLOOM_MAX_SUBSCRIPTIONS")]
    max_subscriptions: Option<usize>,
    /// How long a client may take to send a request, or go without reading [default: 30s]
    #[arg(long, help_heading = "Limits", value_name = "DURATION", env = "FEEDLOOM_CLIENT_TIMEOUT", value_parser = parse_duration)]
    #[serde(with = "humantime_serde")]
    client_timeout: Option<Duration>,
    /// How long PostgreSQL may take to answer the writer [default: 60s]
    #[arg(long, help_heading = "Limits", value_name = "DURATION", env = "FEEDLOOM_DATABASE_TIMEOUT", value_parser = parse_duration)]
    #[serde(with = "humantime_serde")]
    database_timeout: Option<Duration>,
    /// As flags these three belong to [`InputLimitArgs`].
    #[arg(skip)]
    max_event_bytes: Option<usize>,
    #[arg(skip)]
    max_line_bytes: Option<usize>,
    #[arg(skip)]
    max_frame_bytes: Option<usize>,
    /// As a flag it belongs to [`DatabaseArgs`], which `demo` lacks.
    #[arg(skip)]
    database_url: Option<String>,
    #[arg(skip)]
    hive: ChainSettings,
    #[arg(skip)]
    steem: ChainSettings,
    #[arg(skip)]
    bluesky: BlueskySettings,
    #[arg(skip)]
    feed_generator: Option<FeedGenerator>,
    /// As a flag it belongs to `serve` alone.
    #[arg(skip)]
    labelers: Vec<Did>,
    #[arg(skip)]
    actions: ActionSettings,
    #[arg(skip)]
    jwt: JwtSettings,
}

/// With every default filled in.
pub struct Settings {
    pub database_url: String,
    pub listen: String,
    pub cors_origins: Vec<String>,
    pub rate_limit: u32,
    pub trusted_proxies: Vec<String>,
    pub database_timeout: Duration,
    pub replica_url: Option<String>,
    pub client_limits: ClientLimits,
    pub query_limits: Limits,
    pub input_limits: InputLimits,
    pub history: History,
    pub cache_bytes: u64,
    pub chains: [(Network, ChainSettings); 2],
    pub bluesky: BlueskySettings,
    pub feed_generator: Option<FeedGenerator>,
    pub labelers: Vec<Did>,
    pub actions: ActionSettings,
    pub jwt: JwtSettings,
}

impl Settings {
    pub fn load(database: DatabaseArgs, given: ServerSettings) -> anyhow::Result<Self> {
        let file = database.config.as_deref().map(read).transpose()?.unwrap_or_default();
        let urls =
            [database.database_url, std::env::var("DATABASE_URL").ok(), file.database_url.clone()];
        let url = urls.into_iter().flatten().find(|url| !url.is_empty());
        Ok(Self::new(url.unwrap_or_else(|| "sqlite://feedloom.db".into()), &given, &file))
    }

    pub fn with(mut self, flags: &InputLimitArgs) -> Self {
        flags.override_in(&mut self.input_limits);
        self
    }

    pub fn policy(&self) -> Policy {
        let [(_, hive), (_, steem)] = &self.chains;
        Policy {
            hive: hive.policy(),
            steem: steem.policy(),
            triggers: self.actions.triggers(),
            since: time::now(),
            max_event_bytes: self.input_limits.event_bytes,
        }
    }

    pub fn new(database_url: String, given: &ServerSettings, file: &ServerSettings) -> Self {
        macro_rules! chosen {
            ($name:ident) => {
                given.$name.as_ref().or(file.$name.as_ref()).cloned()
            };
        }
        let (client, query) = (ClientLimits::default(), Limits::default());
        Self {
            database_url,
            chains: [(Network::Hive, file.hive.clone()), (Network::Steem, file.steem.clone())],
            bluesky: file.bluesky.clone(),
            feed_generator: file.feed_generator.clone(),
            labelers: file.labelers.clone(),
            actions: file.actions.clone(),
            jwt: file.jwt.clone(),
            listen: chosen!(listen).unwrap_or_else(|| "127.0.0.1:8000".into()),
            cors_origins: chosen!(cors_origins).unwrap_or_default(),
            rate_limit: chosen!(rate_limit).unwrap_or(100),
            trusted_proxies: chosen!(trusted_proxies)
                .unwrap_or_else(|| vec!["127.0.0.0/8".into(), "::1".into()]),
            replica_url: chosen!(replica_url).filter(|url| !url.is_empty()),
            database_timeout: chosen!(database_timeout).unwrap_or(Duration::from_secs(60)),
            client_limits: ClientLimits {
                request_bytes: chosen!(max_request_bytes).unwrap_or(client.request_bytes),
                query_bytes: chosen!(max_query_bytes).unwrap_or(client.query_bytes),
                variables_bytes: chosen!(max_variables_bytes).unwrap_or(client.variables_bytes),
                connections: chosen!(max_client_connections).unwrap_or(client.connections),
                socket_operations: chosen!(max_socket_operations)
                    .unwrap_or(client.socket_operations),
                patience: chosen!(client_timeout).unwrap_or(client.patience),
            },
            query_limits: Limits {
                selections: chosen!(max_selections).unwrap_or(query.selections),
                depth: chosen!(max_depth).unwrap_or(query.depth),
                cost: chosen!(max_cost).unwrap_or(query.cost),
                response_bytes: chosen!(max_response_bytes).unwrap_or(query.response_bytes),
                time: chosen!(max_query_time).unwrap_or(query.time),
                subscriptions: chosen!(max_subscriptions).unwrap_or(query.subscriptions),
            },
            input_limits: InputLimits {
                event_bytes: chosen!(max_event_bytes).unwrap_or(Policy::default().max_event_bytes),
                // Eight times the largest block that Hive allows.
                line_bytes: chosen!(max_line_bytes).unwrap_or(16 << 20),
                // As in Jetstream's own client.
                frame_bytes: chosen!(max_frame_bytes).unwrap_or(32 << 20),
            },
            history: History {
                walks: chosen!(walk_history).unwrap_or(Duration::from_hours(1)),
                live: chosen!(live_history).unwrap_or(Duration::from_hours(24)),
                posts: chosen!(retain),
            },
            cache_bytes: u64::from(chosen!(cache_megabytes).unwrap_or(272)) << 20,
        }
    }
}

fn read(path: &Path) -> anyhow::Result<ServerSettings> {
    let text = read_file(path)?;
    // The parser's own report quotes the line and the value, which may hold a password.
    toml::from_str(&text).map_err(|error| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        let is_url = |word: &str| word.contains("://");
        let words: Vec<_> = error
            .message()
            .split(' ')
            .map(|word| if is_url(word) { "(a URL)" } else { word })
            .collect();
        anyhow!("{}:{line}: {}", path.display(), words.join(" "))
    })
}
