//! The `notifications` subscription.

use super::notifications::{TOLD, acts_on_ann, undoings};
use super::prelude::*;
use crate::fakes::atproto::Repository;

on_both_databases!(
    the_subscription_continues_a_page_and_delivers_removals,
    resuming_from_any_cursor_misses_and_repeats_nothing,
);

async fn listen(client: &Client, arguments: &str, after: &str) -> Socket {
    let query = format!(
        "subscription {{ notifications({arguments} after: {}) \
         {{ kind cursor notificationId notification {{ id {NOTIFICATION} }} }} }}",
        json!(after)
    );
    client.subscribe(&query).await
}

/// The events before a notification from `marker`, which proves that no more are on their way.
async fn events_before(live: &mut Socket, marker: &str) -> Vec<Value> {
    let mut events = Vec::new();
    loop {
        match live.next().await {
            event if event["notification"]["actor"]["ref"] == full_ref(marker) => return events,
            event => events.push(event),
        }
    }
}

/// As `ADDED LIKE bob p`. A removal is named after the notification of `known` that has its id.
fn described(events: &[Value], known: &[Value]) -> Vec<String> {
    let describe = |event: &Value| {
        let delivered = events.iter().map(|it| &it["notification"]);
        let mut candidates = [&event["notification"]].into_iter().chain(delivered).chain(known);
        let notification = candidates.find(|it| it["id"] == event["notificationId"]);
        format!("{} {}", string(&event["kind"]), notification.map_or("unknown".into(), node_item))
    };
    events.iter().map(describe).collect()
}

/// Ann's notifications, and the cursor that continues them.
async fn first_page(ann: &Client) -> (Vec<Value>, String) {
    let fields = format!("notifications {{ liveCursor nodes {{ id {NOTIFICATION} }} }}");
    let page = ann.account("ann", &fields).await["notifications"].take();
    (array(&page["nodes"]).to_vec(), string(&page["liveCursor"]))
}

async fn the_subscription_continues_a_page_and_delivers_removals(backend: Backend) {
    let server = Server::start(backend).await;
    let (ann, acts) = (server.as_viewer("ann"), acts_on_ann());
    server.publish(&acts[..3]).await;
    let (known, cursor) = first_page(&ann).await;
    server.publish(&acts[3..5]).await;
    let mut live = listen(&ann, "", &cursor).await;
    server.publish_in_chunks(&acts[5..], 1).await;
    server.publish(&[like("ann", "p"), like("eve", "m"), follow("marker", "ann")]).await;
    let mut events = events_before(&mut live, "marker").await;

    server.publish_in_chunks(&undoings(), 1).await;
    server.publish(&[follow("end", "ann")]).await;
    events.extend(events_before(&mut live, "end").await);
    let added = TOLD[..4].iter().rev().map(|told| format!("ADDED {told}"));
    let removed = TOLD.map(|told| format!("REMOVED {told}"));
    assert_eq!(described(&events, &known), Vec::from_iter(added.chain(removed)));

    let mut replay = listen(&ann, "", &cursor).await;
    let replayed = events_before(&mut replay, "marker").await;
    assert!(replayed.is_empty(), "a replay announces what has been undone: {replayed:?}");
}

async fn resuming_from_any_cursor_misses_and_repeats_nothing(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[profile("ann", "Ann")]).await;
    let (_, start) = first_page(&server.as_viewer("ann")).await;
    server.publish(&acts_on_ann()).await;
    // One event brings several notifications here, so some cursors fall inside it.
    server.publish(&[likes("late", 3), vec![repost("fan0", "late")]].concat()).await;
    server.publish(&[post("late", "ann")]).await;
    server.publish(&[follow("marker", "ann")]).await;
    let all =
        events_before(&mut listen(&server.as_viewer("ann"), "", &start).await, "marker").await;
    let mut told = described(&all, &[]);
    assert_eq!(told[..6], Vec::from_iter(TOLD.iter().rev().map(|it| format!("ADDED {it}"))));
    told[6..].sort();
    let late = ["LIKE fan0 late", "LIKE fan1 late", "LIKE fan2 late", "REPOST fan0 late"];
    assert_eq!(told[6..], late.map(|it| format!("ADDED {it}")));

    let server = server.kill_and_restart().await;
    for (n, event) in all.iter().enumerate() {
        let mut live = listen(&server.as_viewer("ann"), "", &string(&event["cursor"])).await;
        assert_eq!(events_before(&mut live, "marker").await, all[n + 1..], "after {event}");
    }
}

/// What a client shows if it applies every event to its first page.
fn apply(shown: &mut Vec<Value>, events: Vec<Value>) {
    for mut event in events {
        let count = shown.len();
        shown.retain(|it| it["id"] != event["notificationId"]);
        assert!(event["kind"] != "ADDED" || shown.len() == count, "added twice: {event}");
        shown.extend(Some(event["notification"].take()).filter(Value::is_object));
    }
}

/// After each step, a client that has applied the events shows what the list does.
async fn assert_events_keep_up_with_the_list(steps: &[Vec<Event>]) {
    let server = Server::start(Sqlite).await;
    server.publish(&acts_on_ann()).await;
    let ann = server.as_viewer("ann");
    let (mut shown, cursor) = first_page(&ann).await;
    let mut live = listen(&ann, "", &cursor).await;
    let without_markers = |notifications: &[Value]| {
        let mut items: Vec<_> = notifications.iter().map(node_item).collect();
        items.retain(|item| !item.contains("marker"));
        items.sort();
        items
    };
    for (step, marker) in steps.iter().zip(numbered("marker", 0..steps.len() as i64)) {
        server.publish(step).await;
        server.publish(&[follow(&marker, "ann")]).await;
        apply(&mut shown, events_before(&mut live, &marker).await);
        let (listed, _) = first_page(&ann).await;
        assert_eq!(without_markers(&shown), without_markers(&listed), "after {}", step[0]);
    }
}

#[tokio::test]
async fn edits_hidden_actors_and_repeated_acts_reach_the_subscriber() {
    assert_events_keep_up_with_the_list(&[
        vec![reply("r", "dan", "p").text("Now with @ann")],
        vec![deactivate("eve"), deactivate("gus"), deactivate("bob")],
        vec![reactivate("eve"), reactivate("gus"), reactivate("bob")],
        vec![label_account(1, "fay", "!takedown"), label_post(2, "q", "porn")],
        vec![label_account(3, "fay", "!takedown").negated(), label_post(4, "q", "porn").negated()],
        vec![
            like("eve", "p").undone(),
            like("eve", "p"),
            like("hal", "p"),
            like("hal", "p").undone(),
        ],
        vec![delete("m"), post("m", "bob").text("@ann")],
    ])
    .await;
}

#[tokio::test]
async fn deleting_a_post_removes_its_likes_and_reposts() {
    assert_events_keep_up_with_the_list(&[vec![delete("p")], vec![post("p", "ann")]]).await;
}

#[tokio::test]
async fn hiding_or_restoring_a_liked_post_asks_for_a_new_fetch() {
    let server = Server::start(Sqlite).await;
    server.publish(&[post("p", "ann"), post("unliked", "ann"), like("bob", "p")]).await;
    let ann = server.as_viewer("ann");
    let mut live = listen(&ann, "", &first_page(&ann).await.1).await;
    let takedown = |seq, post| label_post(seq, post, "!takedown");
    let events = [takedown(1, "unliked"), takedown(2, "p"), takedown(3, "p").negated()];
    server.publish_in_chunks(&events, 1).await;
    server.publish(&[follow("marker", "ann")]).await;
    let events = events_before(&mut live, "marker").await;
    assert_eq!(Vec::from_iter(events.iter().map(|it| &it["kind"])), ["GAP", "GAP"]);
}

#[tokio::test]
async fn a_hidden_account_is_not_heard_of_when_it_unlikes() {
    let server = Server::start(Sqlite).await;
    server.publish(&[post("p", "ann"), deactivate("bob"), like("bob", "p")]).await;
    let ann = server.as_viewer("ann");
    let mut live = listen(&ann, "", &first_page(&ann).await.1).await;
    server.publish(&[like("bob", "p").undone(), follow("marker", "ann")]).await;
    assert_eq!(events_before(&mut live, "marker").await, [] as [Value; 0]);
}

#[tokio::test]
async fn a_reply_that_came_before_its_parent_is_announced_with_it() {
    let early = vec![reply("re", "bob", "late"), quote("qu", "bob", "late")];
    assert_events_keep_up_with_the_list(&[early, vec![post("late", "ann")]]).await;
}

#[tokio::test]
async fn the_subscription_applies_kinds_mutes_and_blocks() {
    let server = Server::start(Sqlite).await;
    server.publish(&[mute("ann", "bob"), block("ann", "eve")]).await;
    let ann = server.as_viewer("ann");
    let (_, cursor) = first_page(&ann).await;
    let mut live = listen(&ann, "account: \"ann\" kinds: [MENTION, REPLY, LIKE]", &cursor).await;
    server.publish(&acts_on_ann()).await;
    server.publish(&[like("marker", "p")]).await;
    let mut events = events_before(&mut live, "marker").await;
    server
        .publish(&[reply("r", "dan", "p").text("@ann"), delete("m"), like("eve", "p").undone()])
        .await;
    server.publish(&[like("end", "p")]).await;
    events.extend(events_before(&mut live, "end").await);
    assert_eq!(described(&events, &[]), ["ADDED REPLY dan r", "UPDATED MENTION dan r"]);
}

#[tokio::test]
async fn a_backfill_is_listed_but_not_announced() {
    let own = uri(ANN, "p");
    let server = sky::serve_events(Sqlite, &[sky::writes(0, ANN, "p")]).await;
    let (all, arguments) = (notifications(ANN), format!("account: {}", json!(ANN)));
    let cursor = server.page(&all.first(1, None)).await.live_cursor;
    let mut live = listen(&server, &arguments, &cursor).await;

    let history = [
        sky::answers(1, BOB, "r", &own),
        sky::favours(2, BOB, &own),
        sky::reposts(3, BOB, &own),
        sky::follows(4, BOB, ANN),
    ];
    server.store.write("repo.car", Repository::after(&history).car());
    server.store.run(&["import", "--format", "car", "repo.car"]).await.expect_code(0);
    assert_eq!(server.list(&all).await.len(), history.len());
    sky::import_events(&server.store, &[sky::follows(5, CAT, ANN)]).await;
    assert_eq!(described(&events_before(&mut live, CAT).await, &[]), NOTHING);
}
