//! What a front end needs beyond feeds: threads, signing in, renown, notifications and search.

mod account_search;
mod account_tabs;
mod caching;
mod descendants;
mod explain;
mod live_notifications;
mod notifications;
mod post_fields;
mod prelude;
mod privacy;
mod recommended;
mod renown;
mod replies;
mod search;
mod search_text;
mod server_sent_events;
mod signing_in;
mod tokens;
mod trends;
