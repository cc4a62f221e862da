//! Sharing a round trip among the requests that run one small statement at the same time.
//!
//! Nothing waits for company: those who come while a run is under way make up the next. So each
//! still reads the database as it is after it asked.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use sea_orm::Value;
use tokio::sync::{mpsc, oneshot};

use super::{Pool, Rows, fetch_each};
use crate::store::{Error, Result, Sql};

/// A statement with more sets of parameters than this is worth a round trip of its own.
pub const MAX_SETS: usize = 8;
const REQUESTS_PER_RUN: usize = 64;

struct Request {
    parameters: Vec<Value>,
    reply: oneshot::Sender<Result<Arc<Rows>>>,
}

/// A queue for each statement, so that a slow one holds up no other.
#[derive(Default)]
pub struct RoundTrips(Mutex<HashMap<&'static Sql, mpsc::UnboundedSender<Request>>>);

impl RoundTrips {
    pub async fn run(
        &self,
        pool: &Pool,
        sql: &'static Sql,
        parameters: Vec<Value>,
    ) -> Result<Arc<Rows>> {
        let start = || {
            let (queue, requests) = mpsc::unbounded_channel();
            tokio::spawn(serve(pool.clone(), sql, requests));
            queue
        };
        let (reply, rows) = oneshot::channel();
        self.0.lock().entry(sql).or_insert_with(start).send(Request { parameters, reply }).ok();
        rows.await.map_err(|_| Error::unavailable("the server is stopping"))?
    }
}

async fn serve(pool: Pool, sql: &'static Sql, mut queue: mpsc::UnboundedReceiver<Request>) {
    let mut requests = Vec::new();
    while queue.recv_many(&mut requests, REQUESTS_PER_RUN).await > 0 {
        requests.retain(|request| !request.reply.is_closed());
        if requests.is_empty() {
            continue;
        }
        // One of them was slow, and the others must not be told that they were.
        let blameless =
            |error: Error| Error { timed_out: error.timed_out && requests.len() == 1, ..error };
        let shares = run(&pool, sql, &requests).await.map_err(blameless);
        for (index, request) in requests.drain(..).enumerate() {
            request
                .reply
                .send(shares.as_ref().map(|shares| shares[index].clone()).map_err(Error::clone))
                .ok();
        }
    }
}

/// The rows of each request.
async fn run(pool: &Pool, sql: &'static Sql, requests: &[Request]) -> Result<Vec<Arc<Rows>>> {
    let parameters = requests.iter().flat_map(|request| &request.parameters).cloned().collect();
    let rows = fetch_each(&mut pool.lease().await?, sql, parameters).await?;
    if sql.parameters == 0 {
        return Ok(std::iter::repeat_n(Arc::new(rows), requests.len()).collect());
    }
    let sets = |request: &Request| 0..request.parameters.len() / sql.parameters;
    let owners: Vec<_> = requests
        .iter()
        .enumerate()
        .flat_map(|(index, it)| sets(it).map(move |set| (index, set)))
        .collect();
    let mut shares: Vec<_> = requests.iter().map(|_| Rows::new()).collect();
    for (set, row) in rows {
        let (request, own_set) = owners[set];
        shares[request].push((own_set, row));
    }
    Ok(shares.into_iter().map(Arc::new).collect())
}
