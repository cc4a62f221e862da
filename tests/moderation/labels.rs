//! What a labeler's labels do to the log, to feeds and to subscribers.

use super::prelude::*;

on_both_databases!(
    the_latest_cts_decides_in_every_order_of_arrival,
    the_highest_seq_breaks_a_tie_and_a_future_date_gains_nothing,
    labelers_are_independent,
    a_label_reaches_subscriptions_counts_and_cached_pages,
    an_expiry_needs_no_event_and_revives_no_older_label,
    a_label_with_a_cid_applies_to_that_version_alone,
    a_label_on_a_profile_hides_its_text_and_pictures,
    the_log_is_read_by_subject_account_and_labeler,
    labels_and_their_log_outlive_the_subscription_and_the_retention,
);

const OTHER_CID: &str = "bafyreibaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";

fn about(field: &str, name: &str) -> String {
    format!("{field}: {}", json!(name))
}

async fn the_latest_cts_decides_in_every_order_of_arrival(backend: Backend) {
    let operator = Operator::new(backend).await;
    let server = operator.serve().await;
    let start = Utc::now() - TimeDelta::hours(1);
    for order in [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]] {
        for (ends_applied, one_by_one) in [(true, true), (true, false), (false, true)] {
            let value = format!("v{}{}-{ends_applied}-{one_by_one}", order[0], order[1]);
            for step in order {
                let dated = label(ANN, &value).dated(start + TimeDelta::seconds(step));
                operator.labeler.emit(dated.with("neg", (step == 2) == ends_applied));
                if one_by_one {
                    caught_up(&server, &operator.labeler).await;
                }
            }
            caught_up(&server, &operator.labeler).await;
            assert_eq!(labels_on(&server, ANN).await.contains(&value), ends_applied, "{value}");
        }
    }
    assert_eq!(logged(&server, "").await.len(), 6 * 3 * 3);
}

async fn the_highest_seq_breaks_a_tie_and_a_future_date_gains_nothing(backend: Backend) {
    let operator = Operator::new(backend).await;
    let server = operator.serve().await;
    let (ann, bob) = (label(ANN, "spam"), label(BOB, "spam"));
    for tied in [ann.clone(), ann.negated(), bob.clone().negated(), bob] {
        operator.deliver(&server, tied).await;
    }
    assert_eq!(labels_on(&server, ANN).await, NOTHING);
    assert_eq!(labels_on(&server, BOB).await, ["spam"]);

    operator.deliver(&server, label(ANN, "rude").dated(Utc::now() + TimeDelta::days(365))).await;
    assert_eq!(labels_on(&server, ANN).await, ["rude"]);
    operator.deliver(&server, label(ANN, "rude").negated()).await;
    assert_eq!(labels_on(&server, ANN).await, NOTHING);
}

#[tokio::test]
async fn a_compacted_history_is_logged_as_it_comes() {
    let operator = Operator::new(Sqlite).await;
    let repeated = label(BOB, "spam");
    for (seq, label) in [
        (3, label(ANN, "!takedown").negated()),
        (8, label(ANN, "!suspend").expiring(Utc::now() - TimeDelta::seconds(1))),
        (20, repeated.clone()),
        (5_000_000_000_i64, repeated),
    ] {
        let body = json!({"seq": seq, "labels": [operator.labeler.sign(&label)]});
        operator.labeler.stream().append(seq, frame("#labels", &body));
    }
    let server = operator.serve().await;
    assert_eq!(rejections(&caught_up(&server, &operator.labeler).await), 0);
    assert_eq!(logged(&server, "").await, ["-!takedown", "!suspend", "spam", "spam"]);
    assert_eq!(labels_on(&server, ANN).await, NOTHING);
    assert_eq!(labels_on(&server, BOB).await, ["spam"]);
}

async fn labelers_are_independent(backend: Backend) {
    let operator = Operator::new(backend).await;
    let (first, second) =
        (&operator.labeler, &Labeler::start(&operator.network, OTHER_LABELER).await);
    let server = operator.serve_both_labelers().await;
    let post = uri(ANN, "p");
    for (labeler, is_negation, is_visible) in [
        (first, false, false),
        (second, true, false),
        (second, false, false),
        (first, true, false),
        (second, true, true),
    ] {
        labeler.emit(label(&post, "!hide").with("neg", is_negation));
        caught_up(&server, labeler).await;
        assert_eq!(server.has_post(&post).await, is_visible);
    }
}

async fn a_label_reaches_subscriptions_counts_and_cached_pages(backend: Backend) {
    let operator = Operator::new(backend).await;
    let (top, reply) = (uri(ANN, "p"), uri(BOB, "re"));
    let events = [answers(2, BOB, "re", &top), favours(3, BOB, &top)];
    import_events(&operator.store, &events).await;
    let server = operator.serve().await;
    let id = string(&server.field(&reply, "id").await);
    let feed = format!("feed: {{thread: {}}}", json!(top));
    let mut thread = server.feed_events(&feed, &server.live_cursor().await).await;
    let page = async || server.data("{ hot { nodes { ref replyCount likeCount } } }").await;
    let before = page().await;

    for (subject, value, likes, posts) in [(&*reply, "!takedown", 1, 2), (BOB, "!suspend", 0, 1)] {
        operator.deliver(&server, label(subject, value)).await;
        assert_eq!(thread.next_event().await, format!("REMOVED {id}"));
        let during = page().await;
        assert_eq!(array(&during["hot"]["nodes"]).len(), posts);
        let expected = json!({"ref": top, "replyCount": 0, "likeCount": likes});
        assert!(array(&during["hot"]["nodes"]).contains(&expected), "{during}");
        operator.store.assert_check_passes().await;

        operator.deliver(&server, label(subject, value).negated()).await;
        assert_eq!(thread.next_event().await, format!("ADDED {reply}"));
        assert_eq!(page().await, before);
    }
}

#[tokio::test]
async fn other_values_are_shown_and_filtered() {
    let operator = Operator::new(Sqlite).await;
    let server = operator.serve().await;
    operator.deliver(&server, label(&uri(ANN, "p"), "porn")).await;
    operator.deliver(&server, label(BOB, "spam")).await;
    assert_eq!(server.list(&latest()).await, [uri(BOB, "p")]);
    assert_eq!(server.list(&latest().filter(r#"hideLabels: ["spam"]"#)).await, [uri(ANN, "p")]);
    let labels = server.field(&uri(ANN, "p"), "labels { labeler value }").await;
    assert_eq!(labels, json!([{"labeler": LABELER, "value": "porn"}]));
}

async fn an_expiry_needs_no_event_and_revives_no_older_label(backend: Backend) {
    let operator = Operator::new(backend).await;
    let server = operator.serve().await;
    let post = uri(ANN, "p");
    operator.deliver(&server, label(&post, "!takedown")).await;
    assert_eq!(server.list(&latest()).await, [uri(BOB, "p")]);
    let mut live = server.feed_events("", &server.live_cursor().await).await;

    operator.deliver(&server, short_lived(label(&post, "!takedown"))).await;
    assert_eq!(live.next_event().await, format!("ADDED {post}"));
    assert_eq!(server.list(&latest()).await, [uri(BOB, "p"), post]);
    assert_eq!(logged(&server, "").await, ["!takedown"; 2]);
}

async fn a_label_with_a_cid_applies_to_that_version_alone(backend: Backend) {
    let operator = Operator::new(backend).await;
    let server = operator.serve().await;
    for (key, cid) in [("p", CID), ("late", CID), ("other", OTHER_CID)] {
        operator.deliver(&server, label(&uri(ANN, key), "!hide").with("cid", cid)).await;
    }
    import_events(&operator.store, &[writes(2, ANN, "late"), writes(3, ANN, "other")]).await;
    assert_eq!(server.list(&blog(ANN)).await, [uri(ANN, "other")]);

    let edits = ["p", "other"].map(|key| {
        let mut edit = writes(4, ANN, key).updating();
        edit["commit"]["cid"] = json!(OTHER_CID);
        edit
    });
    import_events(&operator.store, &edits).await;
    assert_eq!(server.list(&blog(ANN)).await, [uri(ANN, "p")]);
    assert_eq!(labels_on(&server, &uri(ANN, "p")).await, NOTHING);
    operator.store.assert_check_passes().await;
}

async fn a_label_on_a_profile_hides_its_text_and_pictures(backend: Backend) {
    let operator = Operator::new(backend).await;
    let blob = json!({"$type": "blob", "ref": {"$link": CID}, "mimeType": "image/png", "size": 1});
    let profile =
        json!({"displayName": "Ann", "description": "Bio", "avatar": blob, "banner": blob});
    import_events(&operator.store, &[describes(2, ANN, profile)]).await;
    let server = operator.serve().await;
    let read = async || server.account(ANN, "displayName bio avatarUrl bannerUrl").await;
    let (shown, record) = (read().await, format!("at://{ANN}/app.bsky.actor.profile/self"));
    assert_eq!(shown["displayName"], "Ann");

    operator.deliver(&server, label(&record, "porn")).await;
    for value in ["!takedown", "!suspend", "!hide"] {
        assert_eq!(read().await, shown);
        operator.deliver(&server, label(&record, value)).await;
        let hidden =
            json!({"displayName": null, "bio": null, "avatarUrl": null, "bannerUrl": null});
        assert_eq!(read().await, hidden, "{value}");
        assert_eq!(server.list(&latest()).await, [uri(BOB, "p"), uri(ANN, "p")]);
        operator.deliver(&server, label(&record, value).negated()).await;
    }
    assert_eq!(logged(&server, &about("subject", &record)).await.len(), 7);
}

async fn the_log_is_read_by_subject_account_and_labeler(backend: Backend) {
    let operator = Operator::new(backend).await;
    let (labeler, other) =
        (&operator.labeler, Labeler::start(&operator.network, OTHER_LABELER).await);
    let [list, feed] =
        ["graph.list", "feed.generator"].map(|kind| format!("at://{ANN}/app.bsky.{kind}/p"));
    // One `seq`, one value and one account: only the record tells them apart.
    let records = [uri(ANN, "p"), uri(ANN, "unseen"), list.clone(), feed.clone()];
    labeler.emit_signed(&records.each_ref().map(|record| labeler.sign(&label(record, "!hide"))));
    labeler.emit(label(&uri(CAT, "unseen"), "stranger"));
    let server = operator.serve_both_labelers().await;
    caught_up(&server, labeler).await;
    other.emit(label(ANN, "account"));
    caught_up(&server, &other).await;

    let rows = log_rows(&server, &about("account", ANN), "subject account labeler seq").await;
    let row =
        |subject: &str, by| json!({"subject": subject, "account": ANN, "labeler": by, "seq": 1});
    let mut expected = records.each_ref().map(|record| row(record, LABELER)).to_vec();
    expected.push(row(ANN, OTHER_LABELER));
    assert_eq!(rows, expected);
    for (arguments, expected) in [
        (about("subject", &uri(ANN, "unseen")), &["!hide"][..]),
        (about("subject", &list), &["!hide"]),
        (about("subject", ANN), &["account"]),
        (about("account", CAT), &["stranger"]),
        (about("account", BOB), &[]),
        (about("labeler", OTHER_LABELER), &["account"]),
        (about("account", ANN) + &about(" labeler", LABELER), &["!hide"; 4]),
    ] {
        assert_eq!(logged(&server, &arguments).await, expected, "{arguments}");
    }

    // The labels on other records hide nothing, and the one on the unseen post waits for it.
    let late = [writes(2, ANN, "unseen"), writes(3, ANN, "free")];
    import_events(&operator.store, &late).await;
    assert_eq!(server.list(&blog(ANN)).await, [uri(ANN, "free")]);
}

async fn labels_and_their_log_outlive_the_subscription_and_the_retention(backend: Backend) {
    let operator = Operator::new(backend).await;
    let server = operator.serve().await;
    for subject in [&uri(ANN, "p"), &uri(ANN, "late"), CAT] {
        let long_ago = Utc::now() - TimeDelta::days(30);
        operator.deliver(&server, label(subject, "!takedown").dated(long_ago)).await;
    }
    let fields = "subject account labeler seq value createdAt";
    let rows = log_rows(&server, "", fields).await;

    let server = server.kill().await.serve_with(&["--retain", "1d"]).await;
    wait_until("pruning", async || !server.has_post(&uri(BOB, "p")).await).await;
    assert_eq!(log_rows(&server, "", fields).await, rows);
    assert_eq!(logged(&server, &about("subject", &uri(ANN, "p"))).await, ["!takedown"]);
    import_events(&operator.store, &[writes(2, ANN, "late"), writes(3, CAT, "p")]).await;
    assert_eq!(server.list(&latest()).await, NOTHING);
}
