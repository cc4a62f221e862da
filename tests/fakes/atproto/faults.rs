//! Faults that a test injects into a mock.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::harness::wait_until;

#[derive(Clone, Debug)]
pub enum Fault {
    /// Refuses the call with this HTTP or SMTP status.
    Status(u16),
    Redirect(String),
    /// Holds the call until the fault is lifted, and then serves it.
    Delay,
    /// Neither applies the call nor ever answers it.
    Swallow,
    /// Applies the call, and never answers it.
    LoseAnswer,
}

#[derive(Clone)]
pub struct Injection {
    pattern: String,
    pub(super) fault: Fault,
    strikes: Arc<AtomicUsize>,
    pub(super) lifted: CancellationToken,
}

impl Injection {
    pub fn strikes(&self) -> usize {
        self.strikes.load(Ordering::SeqCst)
    }

    pub async fn struck(&self, times: usize) {
        let what = format!("{times} calls with {:?}", self.pattern);
        wait_until(&what, async || self.strikes() >= times).await;
    }

    pub fn lift(&self) {
        self.lifted.cancel();
    }
}

#[derive(Default)]
pub(super) struct Faults(Mutex<Vec<Injection>>);

impl Faults {
    pub fn inject(&self, pattern: &str, fault: Fault) -> Injection {
        let injection = Injection {
            pattern: pattern.to_owned(),
            fault,
            strikes: Arc::default(),
            lifted: CancellationToken::new(),
        };
        self.0.lock().push(injection.clone());
        injection
    }

    /// The earliest injection in force whose pattern is in the call's text.
    pub fn strike(&self, call: &str) -> Option<Injection> {
        let injections = self.0.lock();
        let injection =
            injections.iter().find(|it| !it.lifted.is_cancelled() && call.contains(&it.pattern))?;
        injection.strikes.fetch_add(1, Ordering::SeqCst);
        Some(injection.clone())
    }
}
