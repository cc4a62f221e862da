//! The list of notifications, and the unread count.

use super::prelude::*;

on_both_databases!(
    each_act_notifies_until_it_is_undone,
    notifications_of_one_instant_page_across_kinds,
    the_unread_count_equals_the_list_above_its_cursor,
    a_late_arrival_with_an_earlier_time_is_unread,
);

/// Ann's post `p`, and one act of each kind on it, each by an account of its own.
pub fn acts_on_ann() -> Vec<Event> {
    vec![
        post("p", "ann").at(0),
        post("m", "bob").text("Hi @Ann").at(1),
        quote("q", "cat", "p").at(2),
        reply("r", "dan", "p").at(3),
        like("eve", "p").at(4),
        repost("fay", "p").at(5),
        follow("gus", "ann").at(6),
    ]
}

/// What [`acts_on_ann`] tell her, newest first.
pub const TOLD: [&str; 6] =
    ["FOLLOW gus", "REPOST fay p", "LIKE eve p", "REPLY dan r", "QUOTE cat q", "MENTION bob m"];

/// What undoes each of [`TOLD`].
pub fn undoings() -> [Event; 6] {
    [
        follow("gus", "ann").undone(),
        repost("fay", "p").undone(),
        like("eve", "p").undone(),
        delete("r"),
        delete("q"),
        post("m", "bob").text("Hi"),
    ]
}

async fn unread(ann: &Client, since: Option<&str>, arguments: &str) -> Value {
    let field = format!("count: unreadNotificationCount(since: {} {arguments})", json!(since));
    ann.account("ann", &field).await["count"].take()
}

async fn each_act_notifies_until_it_is_undone(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&acts_on_ann()).await;
    let (ann, all) = (server.as_viewer("ann"), notifications("ann"));
    assert_pages(&ann, &all, &TOLD).await;
    let page = ann.account("ann", "notifications { nodes { createdAt } }").await;
    let times =
        array(&page["notifications"]["nodes"]).iter().map(|it| test_seconds(&it["createdAt"]));
    assert_eq!(Vec::from_iter(times), [6, 5, 4, 3, 2, 1]);
    for told in TOLD {
        let kind = told.split(' ').next().unwrap();
        assert_eq!(ann.list(&all.clone().with(&format!("kinds: [{kind}]"))).await, [told]);
    }
    assert_pages(&ann, &all.clone().with("kinds: [MENTION, LIKE, LIKE]"), &[TOLD[2], TOLD[5]])
        .await;

    for (done, undoing) in undoings().into_iter().enumerate() {
        server.publish(&[undoing]).await;
        assert_eq!(ann.list(&all).await, TOLD[done + 1..]);
    }
    server.store.assert_check_passes().await;
}

#[tokio::test]
async fn a_post_notifies_once_as_the_first_kind_that_fits() {
    let server = Server::start(Sqlite).await;
    let own = [like("ann", "p"), repost("ann", "p"), reply("own", "ann", "p").text("@ann")];
    server.publish(&[&[post("p", "ann")], &own[..]].concat()).await;
    let (ann, all) = (server.as_viewer("ann"), notifications("ann"));
    let answer = || reply("r", "bob", "p");
    for (event, kind) in [
        (answer().with("quote", "p").text("@ann @Ann"), "MENTION"),
        (answer().with("quote", "p"), "QUOTE"),
        (answer(), "REPLY"),
    ] {
        server.publish(&[event, reply("indirect", "cat", "r")]).await;
        assert_pages(&ann, &all, &[format!("{kind} bob r")]).await;
        assert_eq!(unread(&ann, None, "kinds: [REPLY]").await, u8::from(kind == "REPLY"));
    }
}

#[tokio::test]
async fn hidden_muted_and_blocked_actors_do_not_notify() {
    let server = Server::start(Sqlite).await;
    server.publish(&acts_on_ann()).await;
    let (ann, all) = (server.as_viewer("ann"), notifications("ann"));
    for (n, actor) in ["gus", "fay", "eve", "dan", "cat", "bob"].into_iter().enumerate() {
        for (hiding, restoring) in [
            (mute("ann", actor), mute("ann", actor).undone()),
            (block("ann", actor), block("ann", actor).undone()),
            (deactivate(actor), reactivate(actor)),
            (label_account(1, actor, "!suspend"), label_account(2, actor, "!suspend").negated()),
        ] {
            server.publish(&[hiding]).await;
            assert_eq!(ann.list(&all).await, [&TOLD[..n], &TOLD[n + 1..]].concat());
            assert_eq!(unread(&ann, None, "").await, 5);
            server.publish(&[restoring]).await;
        }
    }
    // Were Ann to lose a notification here, she would learn of the block.
    server.publish(&[block("eve", "ann"), label_post(3, "m", "porn")]).await;
    assert_eq!(ann.list(&all).await, TOLD[..5]);
    assert_eq!(ann.list(&all.clone().filter("hideLabels: []")).await, TOLD);

    server.publish(&[label_post(4, "r", "!takedown"), delete("p")]).await;
    let others = all.with("kinds: [FOLLOW, REPOST, LIKE, REPLY]");
    assert_eq!(ann.list(&others).await, ["FOLLOW gus"]);
    server.store.assert_check_passes().await;
}

#[tokio::test]
async fn acts_that_arrive_before_their_post_notify_when_it_does() {
    let server = Server::start(Sqlite).await;
    let events = acts_on_ann();
    server.publish_in_chunks(&events[1..], 1).await;
    let (ann, all) = (server.as_viewer("ann"), notifications("ann"));
    assert_eq!(ann.list(&all).await, ["FOLLOW gus", "MENTION bob m"]);
    server.publish(&events[..1]).await;
    assert_eq!(ann.list(&all).await, TOLD);

    server.publish(&[delete("p"), post("p", "hal")]).await;
    assert_eq!(ann.list(&all).await, ["FOLLOW gus", "MENTION bob m"]);
    assert_eq!(server.as_viewer("hal").list(&notifications("hal")).await, TOLD[3..5]);
    server.store.assert_check_passes().await;
}

async fn notifications_of_one_instant_page_across_kinds(backend: Backend) {
    let server = Server::start(backend).await;
    let mut events = vec![post("p", "ann"), post("p2", "ann")];
    for name in ["bob", "cat", "dan"] {
        events.extend([
            like(name, "p"),
            like(name, "p2"),
            repost(name, "p"),
            follow(name, "ann"),
            reply(&format!("{name}-reply"), name, "p"),
            quote(&format!("{name}-quote"), name, "p"),
            post(&format!("{name}-mention"), name).text("@ann"),
        ]);
    }
    server.publish(&all_at(0, events)).await;
    let (ann, all) = (server.as_viewer("ann"), notifications("ann"));
    let whole = ann.page(&all.first(100, None)).await;
    assert_eq!(whole.items.len(), 21);
    assert_pages(&ann, &all, &whole.items).await;

    let only_likes = all.with("kinds: [LIKE]");
    for (n, cursor) in whole.cursors.iter().enumerate() {
        assert_eq!(unread(&ann, Some(cursor), "").await, n);
        let later = whole.items[n + 1..].iter().filter(|it| it.starts_with("LIKE")).cloned();
        assert_eq!(ann.walk_forwards(&only_likes, 100, Some(cursor)).await, Vec::from_iter(later));
    }
}

async fn the_unread_count_equals_the_list_above_its_cursor(backend: Backend) {
    let server = Server::start(backend).await;
    server.publish(&acts_on_ann()).await;
    let ann = server.as_viewer("ann");
    let newest = ann.page(&notifications("ann").first(1, None)).await;
    let read = newest.start();
    assert_eq!(unread(&ann, None, "").await, 6);
    assert_eq!(unread(&ann, read, "").await, 0);

    // The cursor outlives its own notification.
    server.publish(&[follow("gus", "ann").undone(), like("bob", "p"), repost("bob", "p")]).await;
    assert_eq!(unread(&ann, read, "").await, 2);
    assert_eq!(unread(&ann, read, "kinds: [LIKE]").await, 1);
    server.publish(&likes("p", 110)).await;
    assert_eq!(unread(&ann, read, "").await, 100);
    assert_eq!(unread(&ann, read, "kinds: [REPOST]").await, 1);

    for foreign in ["junk", server.page(&latest().first(1, None)).await.end().unwrap()] {
        let query =
            format!("{{ viewer {{ unreadNotificationCount(since: {}) }} }}", json!(foreign));
        ann.query(&query).await.expect_error("BAD_USER_INPUT");
    }
    server.store.assert_check_passes().await;
}

#[tokio::test]
async fn a_hive_accounts_notifications_are_public_and_apply_its_mutes() {
    let server = Server::start(Sqlite).await;
    let mut offsets = 0..;
    let mut import = async |operations: &[Value]| {
        let own_block = |it: &Value| chain_block(offsets.next().unwrap(), std::slice::from_ref(it));
        server.store.import_as("hive", &Vec::from_iter(operations.iter().map(own_block))).await;
    };
    import(&[
        comment("ann/p", "art", "Hi"),
        comment("bob/m", "art", "Hi @ann"),
        comment("cat/r", "ann/p", "Hi"),
        chain::vote("dan", "ann/p", 100),
        chain::vote("eve", "ann/p", -100),
        chain::reblog("fay", "ann/p"),
        chain::set_follow("gus", "ann", &["blog"]),
    ])
    .await;
    let told = [
        "FOLLOW hive:gus",
        "REPOST hive:fay hive:ann/p",
        "LIKE hive:dan hive:ann/p",
        "REPLY hive:cat hive:cat/r",
        "MENTION hive:bob hive:bob/m",
    ];
    assert_pages(&server, &notifications("hive:ann"), &told).await;

    import(&[
        chain::set_follow("gus", "ann", &["ignore"]),
        chain::set_follow("ann", "fay", &["ignore"]),
        chain::vote("dan", "ann/p", -100),
        chain::delete_comment("cat/r"),
        chain::vote("eve", "ann/p", 100),
    ])
    .await;
    assert_eq!(
        server.list(&notifications("hive:ann")).await,
        ["LIKE hive:eve hive:ann/p", told[4]]
    );
    server.store.assert_check_passes().await;
}

#[tokio::test]
async fn a_bluesky_account_is_notified_once_however_many_records_say_so() {
    let own = uri(ANN, "p");
    let mention = json!([{
        "index": {"byteStart": 0, "byteEnd": 2},
        "features": [{"$type": "app.bsky.richtext.facet#mention", "did": ANN}],
    }]);
    let embed = json!({"$type": "app.bsky.embed.record", "record": sky::strong_ref(&own)});
    let events = [
        sky::writes(0, ANN, "p"),
        sky::writes(1, BOB, "m").with("facets", mention),
        sky::writes(2, BOB, "q").with("embed", embed),
        sky::answers(3, BOB, "r", &own),
        sky::reposts(4, BOB, &own),
        sky::follows(5, BOB, ANN),
        sky::favours(6, CAT, &own),
        sky::favours(7, CAT, &own),
    ];
    let server = sky::serve_events(Sqlite, &events).await;
    let told = [
        format!("LIKE {CAT} {own}"),
        format!("FOLLOW {BOB}"),
        format!("REPOST {BOB} {own}"),
        format!("REPLY {BOB} {}", uri(BOB, "r")),
        format!("QUOTE {BOB} {}", uri(BOB, "q")),
        format!("MENTION {BOB} {}", uri(BOB, "m")),
    ];
    assert_pages(&server, &notifications(ANN), &told).await;
    let unlike = |second, made| sky::deletes(second, CAT, &sky::key_at("feed.like", made));
    for (event, expected) in
        [(unlike(8, 6), &told[..]), (sky::blocks(9, BOB, ANN), &told[..1]), (unlike(10, 7), &[])]
    {
        sky::import_events(&server.store, &[event]).await;
        assert_eq!(server.list(&notifications(ANN)).await, expected);
    }
    server.store.assert_check_passes().await;
}

async fn a_late_arrival_with_an_earlier_time_is_unread(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[post("p", "ann").at(0), like("cat", "p").at(5), like("bob", "p").at(10)])
        .await;
    let ann = server.as_viewer("ann");
    let newest = ann.page(&notifications("ann").first(1, None)).await;
    server.publish(&[like("dan", "p").at(8), reply("r", "eve", "p").at(7)]).await;
    assert_eq!(unread(&ann, newest.start(), "").await, 2);
    let newest = ann.page(&notifications("ann").first(1, None)).await;
    assert_eq!(unread(&ann, newest.start(), "").await, 0);
}
