//! The limits on what sources and files may bring. Every command that writes takes them.

use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct InputLimitArgs {
    /// The most that one post or profile may hold [default: 1048576]
    #[arg(long, value_name = "BYTES", env = "FEEDLOOM_MAX_EVENT_BYTES")]
    max_event_bytes: Option<usize>,
    /// The longest line of an imported file [default: 16777216]
    #[arg(long, value_name = "BYTES", env = "FEEDLOOM_MAX_LINE_BYTES")]
    max_line_bytes: Option<usize>,
    /// The largest frame of a stream, compressed or not [default: 33554432]
    #[arg(long, value_name = "BYTES", env = "FEEDLOOM_MAX_FRAME_BYTES")]
    max_frame_bytes: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct InputLimits {
    pub event_bytes: usize,
    pub line_bytes: usize,
    pub frame_bytes: usize,
}

impl InputLimitArgs {
    pub fn override_in(&self, limits: &mut InputLimits) {
        limits.event_bytes = self.max_event_bytes.unwrap_or(limits.event_bytes);
        limits.line_bytes = self.max_line_bytes.unwrap_or(limits.line_bytes);
        limits.frame_bytes = self.max_frame_bytes.unwrap_or(limits.frame_bytes);
    }
}
