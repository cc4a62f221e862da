//! Follows, mutes, blacklists and their resets.

use super::prelude::*;
use crate::harness::Event;

on_both_databases!(
    a_follow_and_a_mute_replace_each_other,
    every_empty_form_clears_both,
    the_other_three_flags_are_independent,
    only_the_first_word_counts_and_an_unknown_one_does_nothing,
    one_operation_can_name_many_accounts,
    a_reset_empties_one_list_of_its_actor,
    feeds_follow_a_reset_at_once,
    a_follow_needs_its_followers_posting_authority_alone,
    a_malformed_follow_is_rejected,
    the_bare_form_ends_at_block_six_million,
    followed_mute_lists_filter_feeds_for_one_hop,
    a_blacklist_filters_nothing,
    an_apps_mutes_and_blocks_stay_private,
);

/// The words that set [`FLAGS`], in their order.
const WORDS: [&str; 5] = ["blog", "ignore", "blacklist", "follow_muted", "follow_blacklist"];

/// Checks `relationship`, and each list from both of its ends.
async fn assert_flags(client: &Client, from: &str, to: &str, expected: &[&str]) {
    assert_eq!(client.flags(from, to).await, expected, "{from} to {to}");
    for (flag, kind) in FLAGS.into_iter().zip(KINDS) {
        let outgoing = client.related(from, kind, "OUTGOING").await.contains(&to.to_owned());
        let incoming = client.related(to, kind, "INCOMING").await.contains(&from.to_owned());
        assert_eq!([outgoing, incoming], [expected.contains(&flag); 2], "{from} {kind} {to}");
    }
}

async fn a_follow_and_a_mute_replace_each_other(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    for (word, flag) in [("blog", "follows"), ("ignore", "mutes"), ("follow", "follows")] {
        chain.accept(&[set_follow("ann", "bob", &[word])]).await;
        assert_flags(&chain, "ann", "bob", &[flag]).await;
        assert_flags(&chain, "bob", "ann", &[]).await;
        let count = u8::from(flag == "follows");
        assert_eq!(chain.hive_account("ann").get("followingCount").await, count);
        assert_eq!(chain.hive_account("bob").get("followerCount").await, count);
    }
    chain.ignore(&[set_follow("ann", "bob", &["blog"])]).await;
    assert_eq!(chain.hive_account("ann").names("related", "kind: FOLLOWS").await, ["bob"]);
    chain.finish().await;
}

async fn every_empty_form_clears_both(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain.accept(&[set_follow("ann", "bob", &["blacklist"])]).await;
    for what in [
        json!([]),
        json!([""]),
        json!([null]),
        json!([false]),
        json!([true]),
        json!(["", "ignore"]),
    ] {
        chain
            .accept(&[set_follow("ann", "bob", &["blog"]), set_follow("ann", "cat", &["ignore"])])
            .await;
        chain.accept(&[follow_form("ann", json!(["bob", "cat"]), what.clone())]).await;
        assert_eq!(chain.flags("ann", "bob").await, ["blacklists"], "{what}");
        assert_eq!(chain.flags("ann", "cat").await, NOTHING, "{what}");
    }
    chain.finish().await;
}

async fn the_other_three_flags_are_independent(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    let mut expected = vec!["follows"];
    chain.accept(&[set_follow("ann", "bob", &["blog"])]).await;
    for (word, flag) in WORDS.into_iter().zip(FLAGS).skip(2) {
        chain.accept(&[set_follow("ann", "bob", &[word])]).await;
        expected.push(flag);
        assert_flags(&chain, "ann", "bob", &expected).await;
    }
    chain.accept(&[set_follow("ann", "bob", &["ignore"])]).await;
    expected[0] = "mutes";
    for word in &WORDS[2..] {
        assert_flags(&chain, "ann", "bob", &expected).await;
        chain.accept(&[set_follow("ann", "bob", &[&format!("un{word}")])]).await;
        expected.remove(1);
    }
    assert_flags(&chain, "ann", "bob", &["mutes"]).await;
    chain.finish().await;
}

async fn only_the_first_word_counts_and_an_unknown_one_does_nothing(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain.accept(&[set_follow("ann", "bob", &["blog", "ignore", "blacklist"])]).await;
    assert_flags(&chain, "ann", "bob", &["follows"]).await;
    let words = ["unfollow", "mute", "unblog", "IGNORE", "posts", "reset_", "reset_everything"];
    chain.ignore(&words.map(|word| set_follow("ann", "bob", &[word, "ignore"]))).await;
    chain.ignore(&[follow_form("ann", json!("bob"), json!([0]))]).await;
    chain.finish().await;
}

async fn one_operation_can_name_many_accounts(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    let names = json!(["bob", "ann", "nobody", "", null, "cat", "bob", "dan", "eve"]);
    for (word, kind) in WORDS.into_iter().zip(KINDS) {
        chain.add(&[follow_form("ann", names.clone(), json!([word]))]).await;
        assert_eq!(chain.related("ann", kind, "OUTGOING").await, PEOPLE[1..], "{word}");
    }
    chain
        .ignore(&[
            set_follow("bob", "bob", &["blog"]),
            follow_form("bob", json!([]), json!(["blog"])),
        ])
        .await;
    chain.finish().await;
}

async fn a_reset_empties_one_list_of_its_actor(backend: Backend) {
    let resets = [
        "reset_following_list",
        "reset_muted_list",
        "reset_blacklist",
        "reset_follow_muted_list",
        "reset_follow_blacklist",
        "reset_all_lists",
    ];
    let targets = |word: &str| if word == "ignore" { ["dan", "eve"] } else { ["bob", "cat"] };
    let fill = WORDS.map(|word| follow_form("ann", json!(targets(word)), json!([word])));
    // A reset ignores `following`, whatever it holds.
    let ignored = [json!("bob"), json!(""), json!([]), json!("nobody"), json!("ann"), json!(null)];

    let mut chain = Chain::complete(backend).await;
    chain.accept(&WORDS.map(|word| set_follow("bob", "ann", &[word]))).await;
    for (index, (reset, following)) in resets.into_iter().zip(ignored).enumerate() {
        chain.accept(&fill).await;
        chain.accept(&[follow_form("ann", following, json!([reset]))]).await;
        for (list, (word, kind)) in WORDS.into_iter().zip(KINDS).enumerate() {
            let is_reset = list == index || reset == "reset_all_lists";
            let expected = if is_reset { Vec::new() } else { targets(word).to_vec() };
            assert_eq!(
                chain.related("ann", kind, "OUTGOING").await,
                expected,
                "{kind} after {reset}"
            );
        }
    }
    assert_flags(&chain, "bob", "ann", &FLAGS[1..]).await;
    assert_eq!(chain.hive_account("bob").get("followerCount").await, 0);

    // Within a block, it takes what precedes it and leaves what follows.
    let follow = |name| set_follow("ann", name, &["blog"]);
    chain
        .accept(&[
            follow("bob"),
            follow("cat"),
            set_follow("ann", "dan", &[resets[0]]),
            follow("cat"),
        ])
        .await;
    assert_eq!(chain.related("ann", "FOLLOWS", "OUTGOING").await, ["cat"]);
    chain.finish().await;
}

async fn a_follow_needs_its_followers_posting_authority_alone(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain.accept(&[set_follow("ann", "cat", &["blog"])]).await;
    for word in WORDS.into_iter().chain(["reset_all_lists"]) {
        let operation = set_follow("ann", "bob", &[word]);
        let forged = signed(operation.clone(), &[], &["eve"]);
        chain.reject(&[&wrongly_signed(&operation)[..], &[forged]].concat()).await;
    }
    chain.finish().await;
}

async fn a_malformed_follow_is_rejected(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain.accept(&[set_follow("ann", "cat", &["blog"])]).await;
    let follow = set_follow("ann", "bob", &["blog"]);
    let keys = json!({"follower": "ann", "following": "bob", "what": ["blog"]});
    chain
        .reject(&["follower", "following", "what"].map(|key| without_key(follow.clone(), key)))
        .await;
    chain.reject(&[without_key(set_follow("ann", "cat", &["reset_all_lists"]), "following")]).await;
    chain
        .reject(&[
            follow_form("ann", json!("bob"), json!("blog")),
            follow_form("ann", json!("cat"), json!(null)),
            follow_form("ann", json!(7), json!(["blog"])),
            custom_json("ann", "follow", json!(["follow", keys, "more"])),
            custom_json("ann", "follow", json!(["follow", ["ann", "bob", ["blog"]]])),
            with_field(follow.clone(), "json", "[\"follow\","),
        ])
        .await;
    chain
        .ignore(&["reblog", "community", "Follow"].map(|id| with_field(follow.clone(), "id", id)))
        .await;

    chain.accept(&[as_pair(&with_key(follow, "app", json!("extra keys are fine here")))]).await;
    assert_flags(&chain, "ann", "bob", &["follows"]).await;
    chain.finish().await;
}

async fn the_bare_form_ends_at_block_six_million(backend: Backend) {
    let bare_forms = |name| [bare(set_follow(name, "ann", &["blog"])), bare(reblog(name, "ann/p"))];
    let mut chain = Chain::empty(backend, COMPLETE).await;
    chain.skip_to(5_999_998);
    chain.accept(&[&PEOPLE.map(create_account)[..], &[write("ann/p", "art")]].concat()).await;
    chain.accept(&bare_forms("bob")).await;
    chain.reject(&bare_forms("cat")).await;
    assert_eq!(chain.related("ann", "FOLLOWS", "INCOMING").await, ["bob"]);
    assert_eq!(chain.hive_post("ann/p").names("repostedBy", "").await, ["bob"]);
    chain.finish().await;
}

async fn followed_mute_lists_filter_feeds_for_one_hop(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain
        .accept(&[
            follow_form("ann", json!(["cat", "dan"]), json!(["blog"])),
            set_follow("bob", "cat", &["ignore"]),
            set_follow("bob", "eve", &["follow_muted"]),
            set_follow("eve", "dan", &["ignore"]),
            write("eve/shared", "art"),
            comment("cat/p", "art", "For @ann"),
            comment("dan/p", "art", "For @ann"),
        ])
        .await;
    chain.accept(&[reblog("cat", "eve/shared")]).await;
    let everything = ["eve/shared", "dan/p", "cat/p"];
    assert_eq!(chain.following_feed("ann").await, everything);

    chain.accept(&[set_follow("ann", "bob", &["follow_muted"])]).await;
    let ann = chain.with_header("X-Viewer", "hive:ann");
    assert_eq!(chain.following_feed("ann").await, ["dan/p"]);
    assert_eq!(chain.root().names("mentions", "account: \"hive:ann\"").await, ["dan/p"]);
    for feed in ["latest", "hot", "trending"] {
        assert_eq!(ann.root().names(feed, "").await, ["dan/p", "eve/shared"], "{feed}");
        assert_eq!(chain.root().names(feed, "").await.len(), 3, "{feed}");
    }
    assert_eq!(chain.flags("ann", "cat").await, ["follows"]);

    // The list is followed as it changes, until the follower leaves it.
    chain.accept(&[set_follow("bob", "cat", &[]), set_follow("bob", "dan", &["ignore"])]).await;
    assert_eq!(chain.following_feed("ann").await, ["eve/shared", "cat/p"]);
    assert_eq!(ann.root().names("latest", "").await, ["cat/p", "eve/shared"]);
    chain.accept(&[set_follow("ann", "bob", &["unfollow_muted"])]).await;
    assert_eq!(chain.following_feed("ann").await, everything);
    chain.finish().await;
}

async fn a_blacklist_filters_nothing(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain
        .accept(&[
            follow_form("ann", json!(["bob", "cat"]), json!(["blog"])),
            set_follow("ann", "bob", &["blacklist"]),
            set_follow("ann", "dan", &["follow_blacklist"]),
            set_follow("dan", "cat", &["blacklist"]),
            set_follow("dan", "cat", &["ignore"]),
            write("bob/p", "art"),
            write("cat/p", "art"),
        ])
        .await;
    let ann = chain.with_header("X-Viewer", "hive:ann");
    assert_eq!(ann.following_feed("ann").await, ["cat/p", "bob/p"]);
    assert_eq!(ann.root().names("latest", "").await, ["cat/p", "bob/p"]);
    chain.finish().await;
}

async fn an_apps_mutes_and_blocks_stay_private(backend: Backend) {
    let chain = Chain::midway(backend).await;
    let relation = |kind| Event::new(kind, json!({"account": "ann", "target": "bob"}));
    chain.publish(&["follow", "mute"].map(relation)).await;

    let field = "relationship(to: \"app:bob\") { follows mutes blocks }";
    assert_eq!(
        chain.as_viewer("ann").account("ann", field).await["relationship"],
        json!({"follows": true, "mutes": true, "blocks": false})
    );
    let mutes = "{ account(ref: \"app:ann\") { related(kind: MUTES) { nodes { ref } } } }";
    let muters = "{ account(ref: \"app:bob\") \
                  { related(kind: MUTES, direction: INCOMING) { nodes { ref } } } }";
    assert!(chain.as_viewer("ann").data(mutes).await.to_string().contains("app:bob"));

    for other in [Client::clone(&chain), chain.as_viewer("bob")] {
        assert_eq!(
            other.account("ann", field).await["relationship"],
            json!({"follows": true, "mutes": null, "blocks": null})
        );
        for query in [mutes, muters] {
            let answer = other.query(query).await;
            if answer.code() != Some("UNAUTHENTICATED") {
                assert_eq!(answer.data()["account"]["related"]["nodes"], json!([]), "{query}");
            }
        }
    }
}

async fn feeds_follow_a_reset_at_once(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain.accept(&["bob/p", "cat/p", "dan/p"].map(|post| write(post, "art"))).await;
    chain
        .accept(&[
            set_follow("ann", "bob", &["ignore"]),
            follow_form("ann", json!(["cat", "dan"]), json!(["blog"])),
            follow_form("ann", json!(["bob", "eve"]), json!(["follow_muted"])),
            set_follow("eve", "cat", &["ignore"]),
            set_follow("bob", "dan", &["ignore"]),
        ])
        .await;
    let ann = chain.with_header("X-Viewer", "hive:ann");
    assert_eq!(ann.root().names("latest", "").await, NOTHING);
    assert_eq!(ann.following_feed("ann").await, NOTHING);

    let steps: [(&str, &str, &[&str], &[&str]); 4] = [
        ("ann", "reset_muted_list", &["bob/p"], &[]),
        ("eve", "reset_muted_list", &["cat/p", "bob/p"], &["cat/p"]),
        ("ann", "reset_follow_muted_list", &["dan/p", "cat/p", "bob/p"], &["dan/p", "cat/p"]),
        ("ann", "reset_following_list", &["dan/p", "cat/p", "bob/p"], &[]),
    ];
    for (actor, reset, latest, following) in steps {
        chain.accept(&[set_follow(actor, "", &[reset])]).await;
        assert_eq!(ann.root().names("latest", "").await, latest, "{actor} {reset}");
        assert_eq!(ann.following_feed("ann").await, following, "{actor} {reset}");
    }
    chain.finish().await;
}
