//! What is not known: with a complete history it does not exist, and otherwise it was missed.

use super::prelude::*;

on_both_databases!(
    with_a_complete_history_an_unknown_account_does_not_exist,
    with_a_complete_history_an_unknown_post_does_not_exist,
    midway_unknown_accounts_and_parents_are_kept,
    midway_votes_and_reblogs_wait_for_their_post,
    midway_a_community_is_a_placeholder_whose_type_is_not_enforced,
    midway_only_the_owner_and_roles_seen_may_moderate,
    midway_moderation_waits_for_its_post,
    midway_a_community_created_in_sight_is_enforced,
    midway_a_thread_is_moderated_as_soon_as_its_top_arrives,
    with_a_complete_history_a_patch_keeps_the_mentions_that_it_leaves,
    with_a_complete_history_the_chains_own_accounts_exist,
    a_recreated_posts_body_is_never_a_patch,
    each_chain_has_its_own_settings,
);

async fn with_a_complete_history_an_unknown_account_does_not_exist(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain.accept(&[comment("ann/p", OPEN, "For @later")]).await;
    chain.reject(&[set_follow("ann", "later", &["blog"]), by("ann", OPEN).subscribe()]).await;
    assert!(!chain.hive_account("later").exists().await);
    assert!(!chain.hive_account(OPEN).exists().await);
    assert!(!chain.hive_community(OPEN).exists().await);

    chain.accept(&[create_account("later"), create_account(OPEN)]).await;
    assert_eq!(chain.flags("ann", "later").await, NOTHING);
    assert_eq!(chain.hive_community(OPEN).get("subscriberCount").await, 0);
    chain.finish().await;
}

async fn with_a_complete_history_an_unknown_post_does_not_exist(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain.accept(&[write("ann/gone", "art"), delete_comment("ann/gone")]).await;
    chain
        .reject(&[
            write("bob/re", "ann/later"),
            write("cat/re", "bob/re"),
            write("dan/re", "ann/gone"),
        ])
        .await;
    chain.ignore(&[vote("bob", "ann/later", 10_000), reblog("bob", "ann/later")]).await;

    // Nothing was missed, so this is a new post, whatever its body looks like.
    let body = "@@ -1,3 +1,3 @@\n-Old\n+New\n";
    chain.accept(&[comment("ann/later", "art", body)]).await;
    assert_eq!(
        chain.hive_post("ann/later").select("text likeCount repostCount descendantCount").await,
        json!({"text": body, "likeCount": 0, "repostCount": 0, "descendantCount": 0})
    );
    for reply in ["bob/re", "cat/re", "dan/re"] {
        assert!(!chain.hive_post(reply).exists().await, "{reply}");
    }
    chain.finish().await;
}

async fn midway_unknown_accounts_and_parents_are_kept(backend: Backend) {
    let mut chain = Chain::midway(backend).await;
    chain
        .accept(&[
            follow_form("ann", json!(["bob", "cat"]), json!(["blog"])),
            set_follow("ann", "dan", &["blacklist"]),
            write("bob/re", "eve/unseen"),
            write("cat/re", "bob/re"),
        ])
        .await;
    assert_eq!(chain.related("ann", "FOLLOWS", "OUTGOING").await, ["bob", "cat"]);
    assert_eq!(chain.related("dan", "BLACKLISTS", "INCOMING").await, ["ann"]);
    assert_eq!(chain.hive_account("dan").get("reputation").await, 25.0);
    assert_eq!(chain.linked("hive:bob/re", "parent").await, "NOT_INDEXED");
    assert_eq!(
        chain.hive_account("eve").names("posts", "kind: REPLIES_RECEIVED").await,
        ["bob/re"]
    );
    assert_eq!(chain.root().names("latest", "").await, NOTHING);

    // An edit that gives the whole body brings the parent, and with it the thread's community.
    chain.accept(&[write("eve/unseen", OPEN)]).await;
    assert_eq!(chain.hive_post("eve/unseen").get("descendantCount").await, 2);
    assert_eq!(
        chain.hive_post("cat/re").select("depth category community { ref }").await,
        json!({"depth": 2, "category": OPEN, "community": {"ref": "hive:hive-100001"}})
    );
    chain.finish().await;
}

async fn midway_votes_and_reblogs_wait_for_their_post(backend: Backend) {
    let mut chain = Chain::midway(backend).await;
    chain.accept(&weighed_vote("bob", "ann/p", 640_000_000_000)).await;
    chain.accept(&[reblog("cat", "ann/p"), payout("ann/paid")]).await;
    assert!(!chain.hive_post("ann/p").exists().await);
    assert_eq!(chain.hive_account("cat").names("posts", "").await, NOTHING);
    assert_eq!(chain.hive_account("ann").get("reputation").await, 34.0);

    chain.accept(&[write("ann/p", "art"), write("ann/paid", "art")]).await;
    assert_eq!(chain.hive_post("ann/p").get("extra").await["rshares"], "640000000000");
    assert_eq!(chain.hive_account("cat").names("posts", "").await, ["ann/p"]);
    assert_eq!(chain.root().names("hot", "").await, ["ann/p"]);
    chain.finish().await;
}

async fn midway_a_community_is_a_placeholder_whose_type_is_not_enforced(backend: Backend) {
    let mut chain = Chain::midway(backend).await;
    chain
        .accept(&[
            write("ann/p", COUNCIL),
            write("bob/re", "ann/p"),
            write("ann/other", "hive-400004"),
        ])
        .await;
    chain.accept(&[by("cat", JOURNAL).subscribe()]).await;
    chain.reject(&[by("cat", "hive-400004").subscribe(), by("cat", "ann").subscribe()]).await;
    assert_eq!(chain.root().names("communities", "").await, [JOURNAL, COUNCIL]);
    assert_eq!(
        chain.hive_community(COUNCIL).select("type title").await,
        json!({"type": "COUNCIL", "title": null})
    );
    assert_eq!(chain.hive_community(JOURNAL).names("subscribers", "").await, ["cat"]);
    assert_eq!(chain.roles(COUNCIL).await, ["hive-300003 OWNER"]);

    // Knowing the type is not enough, since the members are still unknown.
    chain
        .accept(&[owner(COUNCIL).set_props(json!({"type_id": 2})), write("ann/later", COUNCIL)])
        .await;
    assert_eq!(chain.hive_community(COUNCIL).names("posts", "").await, ["ann/later", "ann/p"]);
    assert!(!chain.is_muted("bob/re").await);
    chain.finish().await;
}

async fn midway_only_the_owner_and_roles_seen_may_moderate(backend: Backend) {
    let mut chain = Chain::midway(backend).await;
    chain.accept(&[write("ann/p", OPEN), set_follow("bob", "cat", &["blog"])]).await;
    let bob = by("bob", OPEN);
    let actions = [
        bob.mute("ann/p"),
        bob.pin("ann/p"),
        bob.set_role("cat", "member"),
        bob.set_title("cat", "Painter"),
        bob.set_props(json!({"title": "Oil"})),
    ];
    chain.reject(&actions).await;
    chain.accept(&[owner(OPEN).set_role("bob", "admin")]).await;
    chain.accept(&actions).await;
    assert_eq!(chain.roles(OPEN).await, ["hive-100001 OWNER", "bob ADMIN", "cat MEMBER Painter"]);
    assert_eq!(chain.label_values("ann/p").await, ["community-muted", "community-pinned"]);

    chain.accept(&[write("cat/re", "ann/p")]).await;
    assert!(chain.is_muted("cat/re").await);
    chain.finish().await;
}

async fn midway_moderation_waits_for_its_post(backend: Backend) {
    let mut chain = Chain::midway(backend).await;
    chain.accept(&[owner(OPEN).mute("ann/muted"), owner(OPEN).pin("ann/pinned")]).await;
    assert_eq!(chain.pinned(OPEN).await, NOTHING);

    // Anyone can create a community, so it must have no say over posts outside it.
    let outside = ["ann/blog", "ann/journal"];
    chain.add(&outside.map(|post| [owner(OPEN).mute(post), owner(OPEN).pin(post)]).concat()).await;
    chain
        .accept(&[
            write("ann/muted", OPEN),
            write("ann/pinned", OPEN),
            write("ann/blog", "art"),
            write("ann/journal", JOURNAL),
        ])
        .await;
    for post in outside {
        assert_eq!(chain.label_values(post).await, NOTHING, "{post}");
    }
    assert_eq!(chain.root().names("latest", "").await, ["ann/journal", "ann/blog", "ann/pinned"]);
    assert_eq!(chain.pinned(OPEN).await, ["ann/pinned"]);
    chain.finish().await;
}

async fn midway_a_community_created_in_sight_is_enforced(backend: Backend) {
    let mut chain = Chain::midway(backend).await;
    chain.accept(&[create_account(JOURNAL), owner(JOURNAL).set_role("bob", "member")]).await;
    chain
        .accept(&[write("ann/p", JOURNAL), write("bob/p", JOURNAL), write("ann/before", COUNCIL)])
        .await;
    assert_eq!(chain.hive_community(JOURNAL).names("posts", "").await, ["bob/p"]);

    chain.accept(&[create_account(COUNCIL), write("ann/after", COUNCIL)]).await;
    assert!(chain.is_muted("ann/after").await);
    assert!(!chain.is_muted("ann/before").await);
    chain.finish().await;
}

async fn each_chain_has_its_own_settings(backend: Backend) {
    let config = "[steem]\ncomplete_history = true\ncommunities_from_block = 80000000\n";
    let store = configured_store(backend, config).await;
    let lines = [
        line(
            0,
            &[create_account("ann"), create_account(OPEN), set_follow("ann", "bob", &["blog"])],
        ),
        line(1, &[create_account("hive-100002"), write("ann/p", "hive-100002")]),
    ];
    for format in ["hive", "steem"] {
        import_lines(&store, format, &lines).await;
    }
    store.assert_check_passes().await;

    let server = serve(&store).await;
    assert_eq!(server.account("hive:bob", "followerCount").await, json!({"followerCount": 1}));
    assert_eq!(server.account("steem:bob", "followerCount").await, Value::Null);
    let communities = server.root().nodes("communities", "", "ref posts { nodes { ref } }").await;
    let found =
        communities.iter().map(|it| format!("{} {}", string(&it["ref"]), it["posts"]["nodes"]));
    assert_eq!(
        sorted(found.collect()),
        [
            r#"hive:hive-100001 []"#,
            r#"hive:hive-100002 [{"ref":"hive:ann/p"}]"#,
            r#"steem:hive-100002 [{"ref":"steem:ann/p"}]"#,
        ]
    );
}

async fn midway_a_thread_is_moderated_as_soon_as_its_top_arrives(backend: Backend) {
    let mut chain = Chain::midway(backend).await;
    chain.accept(&[write("bob/re", "ann/p")]).await;
    chain
        .accept(&[write("ann/p", OPEN), owner(OPEN).mute("bob/re"), write("cat/re", "bob/re")])
        .await;
    assert!(chain.is_muted("bob/re").await);
    assert!(chain.is_muted("cat/re").await);
    chain.finish().await;
}

async fn with_a_complete_history_a_patch_keeps_the_mentions_that_it_leaves(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain.accept(&[comment("ann/p", "art", "For @bob and @nobody, with love from @ca")]).await;
    chain.accept(&[comment("ann/p", "art", "@@ -37,4 +37,5 @@\n  @ca\n+t\n")]).await;
    assert_eq!(
        chain.hive_post("ann/p").get("text").await,
        "For @bob and @nobody, with love from @cat"
    );
    for name in ["bob", "cat"] {
        let account = format!("account: {}", quoted(name));
        assert_eq!(chain.root().names("mentions", &account).await, ["ann/p"], "{name}");
    }
    chain.finish().await;
}

/// They are there from the first block, and no operation creates them.
async fn with_a_complete_history_the_chains_own_accounts_exist(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    let names = ["initminer", "miners", "null", "temp"];
    chain.accept(&[follow_form("ann", json!(names), json!(["blog"]))]).await;
    assert_eq!(chain.related("ann", "FOLLOWS", "OUTGOING").await, names);
    chain.finish().await;
}

async fn a_recreated_posts_body_is_never_a_patch(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    let body = "@@ -1,3 +1,3 @@\n-Old\n+New\n";
    chain.accept(&[comment("ann/p", "art", "Old"), delete_comment("ann/p")]).await;
    chain.accept(&[comment("ann/p", "art", body)]).await;
    assert_eq!(chain.hive_post("ann/p").get("text").await, body);
    chain.finish().await;
}
