//! The AT Protocol's own lists of valid and invalid syntax, each in a place where a record has it.

use super::prelude::*;

/// Every line but comments and empty ones. Spaces are part of a case.
fn cases(list: &str) -> Vec<String> {
    let text = std::fs::read_to_string(corpus_file(&format!("atproto/interop/{list}.txt")));
    let is_case = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let cases: Vec<_> = text.unwrap().lines().filter(is_case).map(str::to_owned).collect();
    assert!(!cases.is_empty(), "{list}");
    cases
}

/// Returns the store that the cases went into, each as an event at its own second.
async fn assert_judged(lists: &[&str], event: impl Fn(i64, &str) -> Value) -> Store {
    let store = Store::new(Sqlite).await;
    let (mut misjudged, mut seconds) = (Vec::new(), 0..);
    for list in lists {
        for (case, second) in cases(list).iter().zip(&mut seconds) {
            let rejected = import_events(&store, &[event(second, case)]).await.count("rejected");
            if rejected != usize::from(list.ends_with("_invalid")) {
                misjudged.push(format!("{list}: {case:.100}"));
            }
        }
    }
    assert_eq!(misjudged, NOTHING);
    store
}

fn post_with(second: i64, field: &str, value: Value) -> Value {
    writes(second, ANN, &format!("p{second}")).with(field, value)
}

async fn assert_holds_a_post_for_each(store: &Store, list: &str) {
    assert_eq!(store.serve().await.list(&latest()).await.len(), cases(list).len());
}

#[tokio::test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
async fn dids_as_the_subject_of_a_follow() {
    let lists = ["did_syntax_valid", "did_syntax_invalid"];
    let store = assert_judged(&lists, |second, did| follows(second, ANN, did)).await;
    let mut followed = store.serve().await.list(&followed_by(ANN)).await;
    followed.reverse();
    assert_eq!(followed, cases(lists[0]));
}

#[tokio::test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
async fn datetimes_as_created_at() {
    let lists = ["datetime_syntax_valid", "datetime_syntax_invalid", "datetime_parse_invalid"];
    let store = assert_judged(&lists, |at, time| post_with(at, "createdAt", json!(time))).await;
    let times = store.serve().await.nodes("latest", "createdAt").await;
    let times: Vec<_> = times.iter().map(|post| unix_micros(&post["createdAt"])).collect();
    assert_eq!(times.len(), cases(lists[0]).len());
    assert!(times.iter().rev().is_sorted(), "{times:?}");
}

#[tokio::test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
async fn languages_in_langs() {
    let lists = ["language_syntax_valid", "language_syntax_invalid", "language_parse_invalid"];
    let store =
        assert_judged(&lists, |at, language| post_with(at, "langs", json!([language]))).await;
    assert_holds_a_post_for_each(&store, lists[0]).await;
}

#[tokio::test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
async fn record_keys_as_the_key_of_a_post() {
    let lists = ["recordkey_syntax_valid", "recordkey_syntax_invalid"];
    let server = assert_judged(&lists, |second, key| writes(second, ANN, key)).await.serve().await;
    for key in cases(lists[0]) {
        assert!(server.has_post(&uri(ANN, &key)).await, "{key}");
    }
}

#[tokio::test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
async fn cids_in_a_strong_reference() {
    let lists = ["cid_syntax_valid", "cid_syntax_invalid"];
    let store = assert_judged(&lists, |second, cid| {
        let post = uri(BOB, &format!("p{second}"));
        favours(second, ANN, &post).with("subject", json!({"uri": post, "cid": cid}))
    })
    .await;
    assert_eq!(store.count_rows("vote").await, cases(lists[0]).len());
}

#[tokio::test]
#[ignore = "needs real data: set FEEDLOOM_CORPUS"]
async fn at_uris_as_the_subject_of_a_like() {
    let lists = ["aturi_syntax_valid", "aturi_syntax_invalid"];
    let store = assert_judged(&lists, |second, uri| favours(second, ANN, uri)).await;
    assert_eq!(store.count_rows("vote").await, 0, "none of them names a post");
}
