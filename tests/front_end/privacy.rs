//! An app account's mutes, blocks and notifications are known only to itself.

use super::prelude::*;
use super::tokens::*;

/// Ann, and what Bob and Cat have done around her.
async fn serve_neighbours() -> Server {
    let server = serve_with_secret(&Store::new(Sqlite).await, &[]).await;
    let mut events =
        vec![post("ann", "ann"), post("far", "fay"), post("new", "gus"), follow("eve", "ann")];
    for name in ["bob", "cat"] {
        events.extend([
            post(name, name).text(&format!("Hello @ann #art #{name}")),
            reply(&format!("{name}-reply"), name, "ann"),
            quote(&format!("{name}-quote"), name, "ann"),
            like(name, "ann"),
            repost(name, "far"),
            like("ann", name),
            follow(name, "ann"),
            follow("ann", name),
        ]);
    }
    server.publish(&all_at(0, events)).await;
    server
}

/// Every answer that Ann's mute of Bob or her block of Cat could change.
async fn observations(client: &Client) -> Vec<(String, Value)> {
    let mut lists = vec![latest(), hot(), recommended(), tag("art").sort("TOP"), search("hello")];
    lists.extend([search("").with("author: \"cat\""), search_accounts("c")]);
    for name in ["ann", "bob", "cat"] {
        let about = [following, mentions, recommended_for, followers, followed_by];
        let under = [replies, descendants, quotes, liked_by, reposted_by];
        lists.extend(about.into_iter().chain(under).map(|list| list(name)));
        let tabs = ["BLOG", "REPLIES_RECEIVED", "LIKES"];
        lists.extend(tabs.map(|kind| blog(name).with(&format!("kind: {kind}"))));
    }
    let mut seen = Vec::new();
    for list in lists {
        seen.push((format!("{list:?}"), json!(client.list(&list).await)));
    }
    for feed in ["following", "mentions", "author", "thread"] {
        for post in ["bob", "cat", "far", "bob-reply", "cat-reply"] {
            let answer = explanation(client, post, &format!("feed: {{{feed}: \"app:ann\"}}")).await;
            seen.push((format!("{post} in {feed}"), answer));
        }
    }
    let related = "m: related(kind: MUTES) { nodes { ref } } \
        b: related(kind: BLOCKS) { nodes { ref } } \
        mi: related(kind: MUTES, direction: INCOMING) { nodes { ref } } \
        bi: related(kind: BLOCKS, direction: INCOMING) { nodes { ref } }";
    for name in ["ann", "bob", "cat"] {
        let fields = format!(
            "renown postCount followerCount followingCount {related} \
             toBob: relationship(to: \"bob\") {{ follows mutes blocks }} \
             toCat: relationship(to: \"cat\") {{ follows mutes blocks }}"
        );
        seen.push((format!("the account {name}"), client.account(name, &fields).await));
    }
    let counts = "likeCount repostCount quoteCount replyCount descendantCount";
    seen.push(("counts".into(), json!(client.nodes("latest", counts).await)));
    seen.push(("trends".into(), client.data("{ trendingTags { name share } }").await));
    seen
}

#[tokio::test]
async fn a_mute_or_a_block_changes_no_answer_to_anyone_else() {
    let server = serve_neighbours().await;
    let mut others = vec![server.clone(), server.as_admin()];
    others.extend(["bob", "cat", "eve", "Ann"].map(|name| signed_in(&server, name)));
    let mut before = Vec::new();
    for client in &others {
        before.push(observations(client).await);
    }

    server.publish(&[mute("ann", "bob"), block("ann", "cat")]).await;
    // Ann asks first, so that anything cached for her could reach the others.
    let ann = signed_in(&server, "ann");
    observations(&ann).await;
    assert_eq!(ann.list(&following("ann")).await, NOTHING);
    for (n, (client, before)) in others.iter().zip(before).enumerate() {
        for (now, before) in observations(client).await.into_iter().zip(before) {
            assert_eq!(now, before, "for client {n}");
        }
    }
}

#[tokio::test]
async fn a_subscriber_to_anothers_feed_hears_from_those_it_mutes_and_blocks() {
    let server = serve_neighbours().await;
    let cursor = server.live_cursor().await;
    server.publish(&[mute("ann", "bob"), block("ann", "cat"), follow("ann", "fay")]).await;
    server.publish(&[post("b", "bob"), post("c", "cat"), post("marker", "fay")]).await;
    for (viewer, expected) in [("ann", &[][..]), ("eve", &["b", "c"])] {
        let client = signed_in(&server, viewer);
        let mut live = client.new_posts("feed: {following: \"ann\"}", &cursor).await;
        assert_eq!(live.posts_before("marker").await, expected);
    }
}

#[tokio::test]
async fn only_the_account_itself_reads_its_notifications() {
    let server = serve_neighbours().await;
    let page = notifications("ann").first(1, None);
    let count = "{ account(ref: \"ann\") { unreadNotificationCount } }";
    let by_post = "{ post(ref: \"ann\") { author { notifications { nodes { kind } } } } }";
    let live = "subscription { notifications(account: \"ann\") { kind } }";
    let ann = signed_in(&server, "ann");
    for query in [&page, count, by_post] {
        ann.data(query).await;
    }
    for other in [
        server.clone(),
        server.as_admin(),
        server.as_viewer("bob"),
        server.with_header("X-Viewer", "app:ann"),
        signed_in(&server, "Ann"),
        signed_in(&server, "bob").with_header("X-Viewer", "app:ann"),
    ] {
        for query in [&page, count, by_post] {
            other.query(query).await.expect_error("UNAUTHENTICATED");
        }
        other.subscribe(live).await.expect_error("UNAUTHENTICATED").await;
    }
    let unnamed = "subscription { notifications { kind } }";
    server.subscribe(unnamed).await.expect_error("UNAUTHENTICATED").await;
}

#[tokio::test]
async fn a_feeds_owner_is_not_its_viewer() {
    let liked = uri(ANN, "p");
    let events =
        [sky::writes(0, ANN, "p"), sky::favours(1, BOB, &liked), sky::follows(2, BOB, ANN)];
    let server = sky::serve_events(Sqlite, &events).await;
    let query =
        format!("{{ following(account: {}) {{ nodes {{ viewer {{ liked }} }} }} }}", json!(BOB));
    assert_eq!(server.data(&query).await["following"]["nodes"], json!([{"viewer": null}]));
    let seen = server.as_viewer(BOB).data(&query).await;
    assert_eq!(seen["following"]["nodes"], json!([{"viewer": {"liked": true}}]));
}
