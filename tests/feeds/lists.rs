//! Which posts each list holds.

use crate::harness::*;

on_both_databases!(
    an_empty_database_has_empty_lists,
    replies_appear_in_mentions_but_not_in_topic_lists,
    following_lists_a_post_once_at_its_earliest_entry,
    following_reflects_the_accounts_followed_now,
    an_accounts_page_separates_posts_replies_and_reposts,
    following_is_right_for_dormant_absent_and_many_follows,
    filters_select_by_language_and_network,
);

async fn an_empty_database_has_empty_lists(backend: Backend) {
    let server = Server::start(backend).await;
    for list in
        [latest(), hot(), trending(), following("ann"), mentions("ann"), category("a"), tag("a")]
    {
        assert_eq!(server.list(&list).await, NOTHING);
    }
    assert_eq!(server.post("p1", "ref").await, Value::Null);
    assert_eq!(server.account("ann", "ref").await, Value::Null);
}

async fn replies_appear_in_mentions_but_not_in_topic_lists(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[
            follow("cat", "bob"),
            post("top", "ann").text("#art for @cat and @ann"),
            reply("answer", "bob", "top").text("#art for @cat"),
        ])
        .await;
    for list in [latest(), hot(), trending(), tag("art"), category("art")] {
        assert_eq!(server.list(&list).await, ["top"], "{list:?}");
    }
    assert_eq!(server.list(&mentions("cat")).await, ["answer", "top"]);
    assert_eq!(server.list(&mentions("ann")).await, NOTHING);
    assert_eq!(server.list(&following("cat")).await, NOTHING);
}

async fn following_lists_a_post_once_at_its_earliest_entry(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[
            follow("me", "bob"),
            follow("me", "cat"),
            post("shared", "ann").at(0),
            post("mine", "me").at(1),
            repost("bob", "shared").at(10),
            post("between", "cat").at(20),
            repost("cat", "shared").at(30),
            repost("bob", "between").at(40),
            repost("bob", "mine").at(50),
        ])
        .await;
    let feed = async || server.walk_forwards(&following("me"), 1, None).await;
    assert_eq!(feed().await, ["mine via bob", "between", "shared via bob"]);

    server.publish(&[repost("bob", "shared").undone()]).await;
    assert_eq!(feed().await, ["mine via bob", "shared via cat", "between"]);
    server.publish(&[follow("me", "ann")]).await;
    assert_eq!(feed().await, ["mine via bob", "between", "shared"]);
}

async fn following_reflects_the_accounts_followed_now(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[post("before", "ann").at(0), follow("bob", "ann").at(5), follow("ann", "ann")])
        .await;
    assert_eq!(server.list(&following("bob")).await, ["before"]);
    assert_eq!(server.list(&followers("ann")).await, ["bob"]);
    server.publish(&[follow("bob", "ann").undone()]).await;
    assert_eq!(server.list(&following("bob")).await, NOTHING);
}

async fn an_accounts_page_separates_posts_replies_and_reposts(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[
            post("own", "ann").at(0),
            post("other", "bob").at(1),
            reply("answer", "ann", "other").at(2),
            reply("retort", "bob", "answer").at(3),
            repost("ann", "other").at(4),
            repost("ann", "retort").at(5),
            repost("ann", "own").at(6),
            repost("ann", "other").at(7),
        ])
        .await;
    assert_eq!(server.list(&blog("ann")).await, ["retort via ann", "other via ann", "own"]);
    assert_eq!(server.list(&blog("ann").with("kind: POSTS")).await, ["own"]);
    assert_eq!(server.list(&blog("ann").with("kind: REPLIES")).await, ["answer"]);
}

async fn following_is_right_for_dormant_absent_and_many_follows(backend: Backend) {
    const AUTHORS: i64 = 2_000;
    let is_muted = |n: &i64| n % 4 == 0;
    let mut events = vec![profile("loner", "Loner"), follow("quiet", "a0"), follow("quiet", "a1")];
    for n in 0..AUTHORS {
        let author = format!("a{n}");
        events.extend([post(&format!("p{n}"), &author).at(n), follow("busy", &author)]);
        events.extend(is_muted(&n).then(|| mute("busy", &author)));
    }
    let server = Server::start(backend).await;
    server.publish(&events).await;

    assert_eq!(server.list(&following("quiet")).await, ["p1", "p0"]);
    assert_eq!(server.list(&following("loner")).await, NOTHING);
    let expected = numbered("p", (0..AUTHORS).rev().filter(|n| !is_muted(n)));
    let busy = server.as_viewer("busy");
    assert_eq!(busy.list(&following("busy")).await, expected);
    assert_eq!(busy.page(&following("busy").last(3, None)).await.items, ["p3", "p2", "p1"]);
}

async fn filters_select_by_language_and_network(backend: Backend) {
    let store = Store::new(backend).await;
    let on_hive = blocks::chain_block(0, &[blocks::comment("carol/hi", "art", "Hi")]);
    store.import_as("hive", &[on_hive]).await;
    let server = store.serve().await;
    let written_in = |language: &str, time| {
        post(language, "ann").text("#art").with("language", language).at(time)
    };
    server.publish(&[written_in("de", 10), written_in("en", 20)]).await;

    for list in [latest(), hot(), category("art"), tag("art").sort("TRENDING")] {
        let filtered =
            async |filter| server.walk_forwards(&list.clone().filter(filter), 1, None).await;
        assert_eq!(filtered("").await, ["en", "de", "hive:carol/hi"]);
        assert_eq!(filtered("network: HIVE").await, ["hive:carol/hi"]);
        assert_eq!(filtered("network: STEEM").await, NOTHING);
        assert_eq!(filtered(r#"language: "de""#).await, ["de"]);
        assert_eq!(filtered(r#"language: "en", network: APP"#).await, ["en"]);
        assert_eq!(filtered(r#"language: "en", network: HIVE"#).await, NOTHING);
    }
}
