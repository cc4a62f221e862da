use async_graphql::SimpleObject;

use crate::source::status::Status;
use crate::time::DateTime;

/// A network or a labeler that this server follows live.
#[derive(SimpleObject)]
pub struct Source {
    /// `hive`, `steem`, `bluesky`, `labeler` and a DID, or in the demo `simulated`.
    name: String,
    /// The last block, `seq` or `time_us` that can be read.
    position: Option<String>,
    /// Whether another server runs it. Only `position`, `lagSeconds` and `gaps` are known here then.
    standby: bool,
    /// Whether its stream is open, or its last request succeeded.
    connected: bool,
    /// How old the last event that can be read is. It also grows while a source is merely quiet.
    lag_seconds: Option<f64>,
    /// How many events were committed in each of the last 60 seconds, the latest last.
    recent_rates: Vec<u64>,
    /// The spans whose events upstream no longer had, the latest last.
    gaps: Vec<Gap>,
    /// A chain's last irreversible block.
    head: Option<String>,
    /// How far the position trails the head.
    blocks_behind: Option<u32>,
    /// How long catching up should take, at the recent rate.
    seconds_left: Option<u32>,
    /// The last fault upstream, even if it has passed.
    last_error: Option<String>,
    /// The records left out since this server started.
    rejected: Vec<Rejection>,
}

/// A span of time whose events were missed.
#[derive(SimpleObject)]
pub struct Gap {
    /// The last event before it.
    from: DateTime,
    /// The first event after it.
    until: DateTime,
}

/// Records left out for one reason.
#[derive(SimpleObject)]
pub struct Rejection {
    /// Why.
    reason: &'static str,
    /// How many.
    count: u64,
}

impl From<&Status> for Source {
    fn from(status: &Status) -> Self {
        Self {
            name: status.name.clone(),
            position: status.stored.as_ref().map(|stored| stored.position.to_string()),
            lag_seconds: status.lag().map(|lag| lag.as_secs_f64()),
            gaps: status
                .stored
                .iter()
                .flat_map(|stored| &*stored.gaps)
                .map(|gap| Gap { from: DateTime(gap.from), until: DateTime(gap.until) })
                .collect(),
            recent_rates: status.recent_rates(),
            standby: status.is_standby,
            connected: status.connected,
            head: status.head.map(|block| block.to_string()),
            blocks_behind: status.blocks_behind(),
            seconds_left: status.seconds_left(),
            last_error: status.last_error.clone(),
            rejected: status
                .rejected
                .iter()
                .map(|(reason, count)| Rejection { reason, count: *count })
                .collect(),
        }
    }
}
