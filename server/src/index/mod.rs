//! The write side: one task that applies batches of events, each batch in one transaction.
//!
//! A batch loads the rows that its events name ([`load`]), changes the facts in event order
//! ([`apply`]), works out the counts, lists and changes that follow from them ([`derive`]), and
//! writes the difference ([`flush`]). What is derived depends only on the facts, which is why batch
//! size makes no difference.

mod apply;
mod batch;
mod check;
mod copy;
mod derive;
mod flush;
mod history;
mod load;
mod outbox;
mod policy;
mod retention;
mod rows;
mod writer;

pub use check::{Findings, check};
pub use copy::{copy, refuse_old_cursors};
pub use history::History;
pub use policy::{ChainPolicy, Policy, Trigger};
pub use writer::{Checkpoint, EVENTS_PER_SUBMISSION, Receipt, WriteError, Writer, WriterTask};
