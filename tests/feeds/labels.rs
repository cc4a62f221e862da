//! The label log, and the active labels derived from it.

use chrono::{TimeDelta, Utc};

use crate::harness::*;

on_both_databases!(
    the_highest_seq_decides_in_every_order_of_arrival,
    a_negation_affects_only_its_own_labeler_and_value,
    an_expiry_takes_effect_with_no_new_event,
    a_label_expires_while_the_server_is_down,
    feeds_leave_out_the_labels_that_the_filter_names,
    the_log_filters_by_subject_account_and_labeler,
    the_log_pages_both_ways,
    an_apps_log_needs_the_admin_token,
);

async fn logged_seqs(client: &Client, arguments: &str) -> Value {
    let data = client
        .data(&format!("{{ labelLog(first: 100, {arguments}) {{ nodes {{ seq }} }} }}"))
        .await;
    array(&data["labelLog"]["nodes"]).iter().map(|row| row["seq"].clone()).collect()
}

async fn the_highest_seq_decides_in_every_order_of_arrival(backend: Backend) {
    let server = Server::start(backend).await;
    for order in [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]] {
        for chunk_size in [1, 3] {
            let id = format!("p{}{}-{chunk_size}", order[0], order[1]);
            let labels =
                order.map(|seq| label_post(seq, &id, "!takedown").with("negated", seq == 2));
            server.publish(&[post(&id, "ann")]).await;
            server.publish_in_chunks(&[labels.clone(), labels].concat(), chunk_size).await;

            assert!(!server.has_post(&id).await, "{order:?}");
            let logged = logged_seqs(&server.as_admin(), &format!(r#"subject: "app:{id}""#)).await;
            assert_eq!(logged, json!([order[2], order[1], order[0]]));
        }
    }
}

async fn a_negation_affects_only_its_own_labeler_and_value(backend: Backend) {
    let server = Server::start(backend).await;
    let takedown = |labeler: &str, seq| label_post(seq, "p1", "!takedown").with("labeler", labeler);
    server.publish(&[post("p1", "ann"), takedown("mod", 1)]).await;
    for step in [
        takedown("other", 9).negated(),
        label_post(9, "p1", "!hide").negated(),
        takedown("other", 10),
        takedown("mod", 2).negated(),
    ] {
        server.publish(&[step]).await;
        assert!(!server.has_post("p1").await);
    }
    server.publish(&[takedown("other", 11).negated()]).await;
    assert_eq!(server.field("p1", "labels { value }").await, json!([]));
}

/// Takes `r` down until shortly after it has been seen to be down, however slow the machine is.
async fn take_down_briefly(server: &Server) {
    for attempt in 0..6 {
        let expiry = Utc::now() + TimeDelta::seconds(1 << attempt);
        server
            .publish(&[label_post(10 + attempt, "r", "!takedown").with("expiresAt", expiry)])
            .await;
        let seen = (server.has_post("r").await, server.field("top", "replyCount").await);
        if Utc::now() < expiry {
            assert_eq!(seen, (false, json!(0)));
            return;
        }
    }
    panic!("the server never answered before the label expired");
}

async fn wait_for_the_reply_to_return(server: &Server) {
    wait_until("the label to expire", async || server.has_post("r").await).await;
    assert_eq!(server.field("top", "replyCount").await, 1);
    assert_eq!(server.list(&replies("top")).await, ["r"]);
}

async fn an_expiry_takes_effect_with_no_new_event(backend: Backend) {
    let server = Server::start(backend).await;
    let permanent = label_post(1, "r", "!takedown");
    server.publish(&[post("top", "ann"), reply("r", "bob", "top"), permanent]).await;
    let mut live =
        server.feed_events(r#"feed: {thread: "app:top"}"#, &server.live_cursor().await).await;
    take_down_briefly(&server).await;
    let logged = logged_seqs(&server.as_admin(), "").await;

    wait_for_the_reply_to_return(&server).await;
    assert_eq!(live.next_event().await, "ADDED r");
    assert_eq!(logged_seqs(&server.as_admin(), "").await, logged);
    server.store.assert_check_passes().await;
}

async fn a_label_expires_while_the_server_is_down(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("top", "ann"), reply("r", "bob", "top")]).await;
    take_down_briefly(&server).await;
    wait_for_the_reply_to_return(&server.kill_and_restart().await).await;
}

async fn feeds_leave_out_the_labels_that_the_filter_names(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[
            post("adult", "ann"),
            post("advert", "spammer"),
            post("removed", "ann"),
            label_post(1, "adult", "porn").with("expiresAt", "2200-01-01T00:00:00Z"),
            label_account(2, "spammer", "spam"),
            label_post(3, "removed", "!hide"),
        ])
        .await;
    assert_eq!(server.list(&latest()).await, ["advert"]);
    assert_eq!(server.list(&latest().filter("hideLabels: []")).await, ["advert", "adult"]);
    assert_eq!(server.list(&latest().filter(r#"hideLabels: ["spam"]"#)).await, ["adult"]);

    let labels = server.field("adult", "labels { labeler value expiresAt }").await;
    assert_eq!((&labels[0]["labeler"], &labels[0]["value"]), (&json!("mod"), &json!("porn")));
    assert_contains(&string(&labels[0]["expiresAt"]), "2200-01-01T00:00:00");
}

async fn the_log_filters_by_subject_account_and_labeler(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[
            post("p1", "ann"),
            label_post(1, "p1", "!takedown"),
            label_account(2, "ann", "!suspend").with("labeler", "bot"),
            label_post(3, "late", "spam").with("expiresAt", "2001-01-01T00:00:00Z"),
            label_post(4, "never", "spam"),
            label_account(5, "bob", "spam"),
        ])
        .await;
    server.publish(&[post("late", "ann")]).await;

    for (arguments, expected) in [
        ("", json!([5, 4, 3, 2, 1])),
        (r#"subject: "app:p1""#, json!([1])),
        (r#"subject: "app:never""#, json!([4])),
        (r#"subject: "app:ann""#, json!([2])),
        (r#"account: "app:ann""#, json!([3, 2, 1])),
        (r#"labeler: "bot""#, json!([2])),
        (r#"account: "app:ann", labeler: "mod""#, json!([3, 1])),
        (r#"labeler: "nobody""#, json!([])),
    ] {
        assert_eq!(logged_seqs(&server.as_admin(), arguments).await, expected, "{arguments}");
    }
}

async fn the_log_pages_both_ways(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[1, 2, 3].map(|seq| label_post(seq, "p1", "spam"))).await;
    let page = async |paging: &str| {
        let fields = "nodes { seq } pageInfo { hasNextPage hasPreviousPage startCursor endCursor }";
        server.as_admin().data(&format!("{{ labelLog({paging}) {{ {fields} }} }}")).await["labelLog"].take()
    };
    let first = page("first: 2").await;
    assert_eq!(first["nodes"], json!([{"seq": 3}, {"seq": 2}]));
    assert_eq!(first["pageInfo"]["hasNextPage"], true);
    let second = page(&format!("first: 2, after: {}", first["pageInfo"]["endCursor"])).await;
    assert_eq!(second["nodes"], json!([{"seq": 1}]));
    assert_eq!(second["pageInfo"]["hasNextPage"], false);
    let back = page(&format!("last: 1, before: {}", second["pageInfo"]["startCursor"])).await;
    assert_eq!(back["nodes"], json!([{"seq": 2}]));
    assert_eq!(back["pageInfo"]["hasPreviousPage"], true);
}

async fn an_apps_log_needs_the_admin_token(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&[post("p1", "ann"), label_post(1, "p1", "spam")]).await;
    assert_eq!(logged_seqs(&server.as_admin(), "").await, json!([1]));
    assert_eq!(logged_seqs(&server, "").await, json!([]));
    assert_eq!(logged_seqs(&server, r#"labeler: "mod""#).await, json!([]));
    let by_subject = r#"{ labelLog(subject: "app:p1") { nodes { seq } } }"#;
    server.query(by_subject).await.expect_error("UNAUTHENTICATED");

    // Refused or empty, as long as no row shows.
    for arguments in [r#"account: "app:ann""#, r#"account: "ann""#, r#"subject: "p1""#] {
        let response =
            server.query(&format!("{{ labelLog({arguments}) {{ nodes {{ value }} }} }}")).await;
        if response.code() != Some("UNAUTHENTICATED") {
            assert_eq!(response.data()["labelLog"]["nodes"], json!([]));
        }
    }
}
