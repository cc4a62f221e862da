//! Reblogs, and the feed cache that they share with posts.

use super::prelude::*;
use crate::harness::{blog, following};

on_both_databases!(
    a_reblog_keeps_its_first_time_until_it_is_undone,
    a_reblog_needs_its_accounts_authority_and_a_live_post,
    a_followed_post_stands_at_its_earliest_entry,
    a_deletion_takes_the_reblogs_for_good,
    received_replies_are_direct_replies_to_any_post_of_the_account,
);

async fn blog_of(client: &Client, account: &str) -> Vec<String> {
    client.hive_account(account).names("posts", "").await
}

async fn a_reblog_keeps_its_first_time_until_it_is_undone(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain.accept(&[write("ann/p", "art"), write("cat/re", "ann/p"), write("bob/old", "art")]).await;
    chain.accept(&[reblog("bob", "ann/p")]).await;
    chain.accept(&[write("bob/new", "art")]).await;
    chain.ignore(&[reblog("bob", "ann/p"), undo_reblog("cat", "ann/p")]).await;
    assert_eq!(
        chain.list(&blog("hive:bob")).await,
        ["hive:bob/new", "hive:ann/p via hive:bob", "hive:bob/old"]
    );

    chain.accept(&[undo_reblog("bob", "ann/p")]).await;
    assert_eq!(blog_of(&chain, "bob").await, ["bob/new", "bob/old"]);
    assert_eq!(chain.hive_post("ann/p").get("repostCount").await, 0);

    // Either id will do, only the word `delete` undoes, and a reply can be reblogged.
    chain.accept(&[with_field(reblog("bob", "ann/p"), "id", "reblog")]).await;
    chain.accept(&[with_key(reblog("bob", "cat/re"), "delete", json!(true))]).await;
    assert_eq!(blog_of(&chain, "bob").await, ["cat/re", "ann/p", "bob/new", "bob/old"]);
    chain.finish().await;
}

async fn a_reblog_needs_its_accounts_authority_and_a_live_post(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain.accept(&[write("ann/p", "art"), write("ann/gone", "art"), reblog("cat", "ann/p")]).await;
    chain.accept(&[delete_comment("ann/gone")]).await;
    for operation in [reblog("bob", "ann/p"), undo_reblog("cat", "ann/p")] {
        chain.reject(&wrongly_signed(&operation)).await;
        chain.reject(&[signed(operation.clone(), &[], &["eve"])]).await;
        chain
            .reject(
                &["account", "author", "permlink"].map(|key| without_key(operation.clone(), key)),
            )
            .await;
    }
    chain.ignore(&[reblog("bob", "ann/gone"), reblog("bob", "ann/later")]).await;
    chain.accept(&[write("ann/gone", "art"), write("ann/later", "art")]).await;
    assert_eq!(blog_of(&chain, "bob").await, NOTHING);
    chain.finish().await;
}

async fn a_followed_post_stands_at_its_earliest_entry(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    let follows = follow_form("ann", json!(["bob", "cat"]), json!(["blog"]));
    chain.accept(&[follows, write("eve/p", "art"), write("bob/old", "art")]).await;
    chain.accept(&[reblog("bob", "eve/p")]).await;
    chain.accept(&[write("bob/new", "art")]).await;
    chain
        .accept(&[
            reblog("cat", "eve/p"),
            reblog("cat", "bob/old"),
            comment("bob/old", "art", "Edited"),
        ])
        .await;
    assert_eq!(
        chain.list(&following("hive:ann")).await,
        ["hive:bob/new", "hive:eve/p via hive:bob", "hive:bob/old"]
    );

    // An author's own reblog neither doubles the post nor lifts it.
    chain.add(&[reblog("bob", "bob/old"), undo_reblog("bob", "eve/p")]).await;
    assert_eq!(blog_of(&chain, "bob").await, ["bob/new", "bob/old"]);
    assert_eq!(
        chain.list(&following("hive:ann")).await,
        ["hive:eve/p via hive:cat", "hive:bob/new", "hive:bob/old"]
    );
    chain.finish().await;
}

async fn a_deletion_takes_the_reblogs_for_good(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain.accept(&[write("ann/p", "art"), reblog("bob", "ann/p"), reblog("cat", "ann/p")]).await;
    chain.accept(&[delete_comment("ann/p")]).await;
    assert_eq!(blog_of(&chain, "bob").await, NOTHING);
    chain.accept(&[write("ann/p", "art"), reblog("cat", "ann/p")]).await;
    assert_eq!(blog_of(&chain, "bob").await, NOTHING);
    assert_eq!(chain.hive_post("ann/p").names("repostedBy", "").await, ["cat"]);
    chain.finish().await;
}

async fn received_replies_are_direct_replies_to_any_post_of_the_account(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    chain
        .accept(&[
            write("ann/p", "art"),
            write("bob/first", "ann/p"),
            write("cat/indirect", "bob/first"),
            write("ann/answer", "bob/first"),
            write("dan/to-answer", "ann/answer"),
            write("ann/own", "ann/p"),
            write("eve/gone", "ann/p"),
        ])
        .await;
    chain.accept(&[delete_comment("eve/gone")]).await;
    let received = chain.hive_account("ann").names("posts", "kind: REPLIES_RECEIVED").await;
    assert_eq!(received, ["ann/own", "dan/to-answer", "bob/first"]);
    chain.finish().await;
}
