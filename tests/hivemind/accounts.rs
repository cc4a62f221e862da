//! The creation of accounts, and their profiles.

use super::prelude::*;

on_both_databases!(
    every_creating_operation_makes_an_account,
    a_profile_is_replaced_whole,
    profile_fields_are_cut_or_dropped,
    posting_metadata_wins_while_it_holds_anything,
);

const PROFILE: &str = "displayName bio location website avatarUrl bannerUrl";

fn update(json_metadata: &str, posting_json_metadata: &str) -> Value {
    let value = json!({
        "account": "ann", "json_metadata": json_metadata,
        "posting_json_metadata": posting_json_metadata,
    });
    typed("account_update2", value)
}

fn metadata(profile: Value) -> String {
    json!({"profile": profile}).to_string()
}

fn named(name: &str) -> String {
    metadata(json!({"name": name}))
}

async fn every_creating_operation_makes_an_account(backend: Backend) {
    let mut chain = Chain::empty(backend, COMPLETE).await;
    let creating = |kind, name| {
        typed(
            kind,
            json!({"creator": "ann", "new_account_name": name, "json_metadata": named(kind)}),
        )
    };
    let work = json!({"input": {"worker_account": "eve"}});
    chain
        .accept(&[
            creating("account_create", "ann"),
            creating("account_create_with_delegation", "bob"),
            as_pair(&creating("create_claimed_account", "cat")),
            typed("pow", json!({"worker_account": "dan"})),
            typed("pow2", json!({"work": {"type": "pow2", "value": work}})),
            json!(["pow2", {"work": [0, {"input": {"worker_account": "miner"}}]}]),
        ])
        .await;
    for name in PEOPLE.into_iter().chain(["miner"]) {
        assert!(chain.hive_account(name).exists().await, "{name}");
    }
    assert_eq!(chain.hive_account("ann").get("displayName").await, "account_create");
    assert_eq!(chain.hive_account("cat").get("displayName").await, "create_claimed_ac...");

    // An account that exists may mine too.
    chain.ignore(&[typed("pow", json!({"worker_account": "ann"}))]).await;
    chain.finish().await;
}

async fn a_profile_is_replaced_whole(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    let profile = metadata(json!({
        "name": "Ann", "about": "Paints", "location": "Oslo", "website": "https://ann.example",
        "profile_image": "https://ann.example/a.png", "cover_image": "http://ann.example/b.png",
    }));
    chain
        .accept(&[typed("account_update", json!({"account": "ann", "json_metadata": profile}))])
        .await;
    assert_eq!(
        chain.hive_account("ann").select(PROFILE).await,
        json!({
            "displayName": "Ann", "bio": "Paints", "location": "Oslo",
            "website": "https://ann.example",
            "avatarUrl": "https://ann.example/a.png", "bannerUrl": "http://ann.example/b.png",
        })
    );
    chain
        .ignore(&[
            update("", ""),
            typed("account_update", json!({"account": "ann", "json_metadata": ""})),
        ])
        .await;

    chain.accept(&[update(&named("Anna"), "")]).await;
    assert_eq!(
        chain.hive_account("ann").select(PROFILE).await,
        json!({
            "displayName": "Anna", "bio": null, "location": null, "website": null,
            "avatarUrl": null, "bannerUrl": null,
        })
    );
    chain.finish().await;
}

async fn profile_fields_are_cut_or_dropped(backend: Backend) {
    let letters = |count| "é".repeat(count);
    let cut = |count| json!(letters(count) + "...");
    let url = |length: usize| format!("https://{}", "x".repeat(length - 8));
    let cases = [
        (
            json!({
                "name": letters(20), "about": letters(160), "location": letters(30),
                "website": url(100), "profile_image": url(1024), "cover_image": url(1024),
            }),
            json!({
                "displayName": letters(20), "bio": letters(160), "location": letters(30),
                "website": url(100), "avatarUrl": url(1024), "bannerUrl": url(1024),
            }),
        ),
        (
            json!({
                "name": letters(21), "about": letters(161), "location": letters(31),
                "website": url(101), "profile_image": url(1025), "cover_image": url(1025),
            }),
            json!({
                "displayName": cut(17), "bio": cut(157), "location": cut(27), "website": null,
                "avatarUrl": null, "bannerUrl": null,
            }),
        ),
        (
            json!({
                "name": "@bob", "about": "@bob", "location": null, "website": "ann.example",
                "profile_image": "ann.example/a.png", "cover_image": "javascript:alert(1)",
            }),
            json!({
                "displayName": null, "bio": "@bob", "location": null,
                "website": "http://ann.example", "avatarUrl": null, "bannerUrl": null,
            }),
        ),
    ];
    let mut chain = Chain::complete(backend).await;
    for (profile, shown) in cases {
        chain.accept(&[update("", &metadata(profile))]).await;
        assert_eq!(chain.hive_account("ann").select(PROFILE).await, shown);
    }
    chain.finish().await;
}

async fn posting_metadata_wins_while_it_holds_anything(backend: Backend) {
    let mut chain = Chain::complete(backend).await;
    let steps = [
        (update(&named("First"), "{}"), json!("First")),
        (update(&named("Second"), "not JSON"), json!("Second")),
        (update(&named("Third"), &named("Posting")), json!("Posting")),
        (update(&named("Fourth"), ""), json!("Posting")),
        (update("", r#"{"app": "pen"}"#), json!(null)),
        (update("", "{}"), json!("Fourth")),
        (update("not JSON", ""), json!(null)),
    ];
    for (operation, name) in steps {
        chain.add(std::slice::from_ref(&operation)).await;
        assert_eq!(chain.hive_account("ann").get("displayName").await, name, "{operation}");
    }
    chain.finish().await;
}
