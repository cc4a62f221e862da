//! A query's text: its checks, its plan, and running that plan on an empty store.

#![no_main]

use std::sync::{Arc, LazyLock};

use async_graphql::parser::types::OperationType;
use async_graphql::{Request, ServerError, Value};
use feedloom::feeds::{Asker, Feeds};
use feedloom::graphql::{Api, Limits};
use feedloom::index::Writer;
use feedloom::store::Store;
use tempfile::TempDir;
use tokio::runtime::Runtime;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());
static API: LazyLock<Api> = LazyLock::new(|| RUNTIME.block_on(start()));

libfuzzer_sys::fuzz_target!(|query: &str| {
    match API.prepare(Request::new(query), Asker::default()) {
        Ok(prepared) if prepared.kind() == OperationType::Query => {
            RUNTIME.block_on(API.execute(prepared)).errors.iter().for_each(check_blames_the_query);
        }
        Ok(_) => {}
        Err(error) => check_blames_the_query(&error),
    }
});

async fn start() -> Api {
    let url = format!("sqlite://{}/fuzz.db", FOLDER.path().display());
    let store = Arc::new(Store::open(&url).await.unwrap());
    let (writer, _) = Writer::start(store.clone(), Default::default(), None);
    let feeds = Feeds::new(store, None, 0).await.unwrap();
    Api::new(feeds, writer, Vec::new(), Limits::default(), 0)
}

fn check_blames_the_query(error: &ServerError) {
    let code = error.extensions.as_ref().and_then(|extensions| extensions.get("code"));
    assert!(code.is_some_and(|code| *code != Value::from("INTERNAL")), "{error:?}");
}
