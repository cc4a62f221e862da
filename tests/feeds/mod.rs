//! What lists hold and in which order, as pages and as subscriptions.

mod counts;
mod hidden_floods;
mod labels;
mod lists;
mod live;
mod live_recovery;
mod live_waking;
mod paging;
mod posts;
mod ranking;
mod reused_edges;
mod threads;
mod visibility;
