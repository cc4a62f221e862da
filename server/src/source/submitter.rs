//! Handing a live source's events to the writer, and showing what has been committed.

use feedloom_entity::source;
use futures_util::future::BoxFuture;
use tokio::sync::mpsc;

use super::Decoded;
use super::status::{SharedStatus, Status};
use crate::event::Reason;
use crate::index::{Checkpoint, Receipt, WriteError, Writer};

pub struct Submitter {
    writer: Writer,
    submitted: mpsc::UnboundedSender<Submitted>,
}

struct Submitted {
    position: source::Model,
    rejected: Vec<Reason>,
    receipt: BoxFuture<'static, Result<Receipt, WriteError>>,
}

impl Submitter {
    /// Runs `source` until it or the writer fails. `on_commit` sees the status after each commit.
    pub async fn run(
        writer: Writer,
        status: &SharedStatus,
        mut on_commit: impl FnMut(&mut Status),
        source: impl AsyncFnOnce(&Self) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let (submitted, mut receipts) = mpsc::unbounded_channel();
        let track = async {
            let mut total =
                Receipt { rejected: status.lock().rejected.clone(), ..Default::default() };
            while let Some(Submitted { position, rejected, receipt }) = receipts.recv().await {
                let receipt = receipt.await?;
                total.add(&receipt);
                rejected.into_iter().for_each(|reason| total.reject(reason));
                let mut status = status.lock();
                status.stored = Some(position);
                status.rejected.clone_from(&total.rejected);
                status.count_events(receipt.applied + receipt.known);
                on_commit(&mut status);
            }
            Ok(())
        };
        let submitter = Self { writer, submitted };
        tokio::select! {
            result = source(&submitter) => result,
            result = track => result,
        }
    }

    /// Takes what `decoded` holds, to commit together with `position`. It waits only for room.
    pub async fn submit(&self, decoded: &mut Decoded, position: &source::Model) {
        let Decoded { events, rejected } = std::mem::take(decoded);
        let receipt =
            self.writer.ingest(events, Some(Checkpoint::Position(position.clone()))).await;
        let submitted =
            Submitted { position: position.clone(), rejected, receipt: Box::pin(receipt) };
        self.submitted.send(submitted).ok();
    }

    /// Waits until all that was submitted can be read.
    pub async fn settle(&self) -> Result<(), WriteError> {
        self.writer.ingest(Vec::new(), None).await.await.map(drop)
    }
}
