use async_graphql::SimpleObject;

use crate::source::status::Status;

/// A network that this server follows live.
#[derive(SimpleObject)]
pub struct Source {
    /// `hive` or `steem`.
    name: &'static str,
    /// The last block that can be read.
    position: Option<String>,
    /// Whether the last request to a node succeeded.
    connected: bool,
    /// The last irreversible block.
    head: Option<String>,
    /// How far the position trails the head.
    blocks_behind: Option<u32>,
    /// How long catching up should take, at the recent rate.
    seconds_left: Option<u32>,
    /// The last fault of a node, even if it has passed.
    last_error: Option<String>,
    /// The operations left out since this server started.
    rejected: Vec<Rejection>,
}

/// Operations left out for one reason.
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
            name: status.name,
            position: status.position.map(|block| block.to_string()),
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
