//! GraphQL itself: transports, arguments, viewers, limits and errors.

mod errors;
mod limits;
mod references;
mod selections;
mod transport;
mod viewers;
mod websocket;
