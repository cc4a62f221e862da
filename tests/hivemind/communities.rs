//! The creation of communities, their properties and their subscribers.

use super::prelude::*;

on_both_databases!(
    an_account_with_the_right_name_is_a_community,
    a_community_is_created_after_the_configured_block,
    an_admin_sets_some_properties_and_keeps_the_rest,
    one_bad_property_voids_the_update,
    anyone_can_subscribe_once,
    nul_is_stripped_from_a_communitys_texts,
    every_action_needs_its_exact_keys_and_one_posting_authority,
);

const PROPERTIES: &str = "type title about description rules language nsfw";

async fn an_account_with_the_right_name_is_a_community(backend: Backend) {
    let communities = [
        ("hive-10000", "OPEN"),
        ("hive-2000000", "JOURNAL"),
        ("hive-399999", "COUNCIL"),
        ("hive-1010000", "OPEN"),
    ];
    let others = [
        "hive-1000",
        "hive-10000000",
        "hive-400000",
        "hive-000000",
        "hive-10000a",
        "xhive-10000",
        "hive.100000",
    ];
    let mut chain = Chain::complete(backend).await;
    chain.accept(&communities.map(|(name, _)| create_account(name))).await;
    chain.accept(&others.map(create_account)).await;

    let newest_first: Vec<_> = communities.iter().rev().map(|(name, _)| *name).collect();
    assert_eq!(chain.root().names("communities", "").await, newest_first);
    for (name, kind) in communities {
        let community = chain.hive_community(name);
        assert_eq!(
            community.select(PROPERTIES).await,
            json!({
                "type": kind, "title": null, "about": null, "description": null, "rules": null,
                "language": null, "nsfw": false,
            })
        );
        assert_eq!(name_of(&community.get("account { ref }").await), name);
        assert_eq!(chain.roles(name).await, [format!("{name} OWNER")]);
    }
    for name in others.into_iter().chain(["ann", OPEN]) {
        assert!(!chain.hive_community(name).exists().await, "{name}");
    }

    let it = chain.root().get("community(ref: \"hive-10000\") { id account { id } }").await;
    assert_ne!(it["id"], it["account"]["id"]);
    let node = format!("node(id: {}) {{ ... on Community {{ ref }} }}", it["id"]);
    assert_eq!(name_of(&chain.root().get(&node).await), "hive-10000");
    chain.finish().await;
}

async fn a_community_is_created_after_the_configured_block(backend: Backend) {
    let configured = format!("{COMPLETE}communities_from_block = 1000000\n");
    for (config, block) in [(COMPLETE, 37_500_000), (&configured, 1_000_000), ("", 37_500_000)] {
        let mut chain = Chain::empty(backend, config).await;
        chain.skip_to(block);
        chain
            .accept(&[create_account("ann"), create_account(OPEN), write("ann/early", JOURNAL)])
            .await;
        chain.accept(&[create_account(JOURNAL), write("ann/late", OPEN)]).await;
        chain.reject(&[by("ann", OPEN).subscribe(), owner(OPEN).set_role("ann", "mod")]).await;

        assert_eq!(chain.root().names("communities", "").await, [JOURNAL], "{config}");
        for post in ["ann/early", "ann/late"] {
            assert_eq!(chain.hive_post(post).get("community { ref }").await, Value::Null, "{post}");
        }
        assert_eq!(chain.hive_community(JOURNAL).names("posts", SHOW_MUTED).await, NOTHING);
        chain.finish().await;
    }
}

async fn an_admin_sets_some_properties_and_keeps_the_rest(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let props = json!({
        "title": "Oil paint", "about": "Slow art", "description": "At length",
        "flag_text": "No spam",
        "lang": "nb", "is_nsfw": true, "type_id": 3,
        "settings": {"avatar_url": "https://a.example/a.png", "n": 1},
    });
    chain
        .reject(
            &["mod", "member", "ann", "muted", JOURNAL]
                .map(|name| by(name, OPEN).set_props(props.clone())),
        )
        .await;
    chain.accept(&[by("admin", OPEN).set_props(props.clone())]).await;
    let mut expected = json!({
        "title": "Oil paint", "about": "Slow art", "description": "At length", "rules": "No spam",
        "language": "nb", "nsfw": true, "type": "COUNCIL",
    });
    assert_eq!(chain.hive_community(OPEN).select(PROPERTIES).await, expected);
    assert_eq!(chain.hive_community(OPEN).get("settings").await, props["settings"]);

    chain
        .accept(&[
            owner(OPEN).set_props(json!({"title": "Oil", "is_nsfw": false, "settings": {"m": 2}}))
        ])
        .await;
    expected["title"] = json!("Oil");
    expected["nsfw"] = json!(false);
    assert_eq!(chain.hive_community(OPEN).select(PROPERTIES).await, expected);
    assert_eq!(chain.hive_community(OPEN).get("settings").await, json!({"m": 2}));

    chain
        .accept(&[owner(OPEN).set_props(json!({"about": "", "description": "", "flag_text": ""}))])
        .await;
    for field in ["about", "description", "rules"] {
        assert_eq!(chain.hive_community(OPEN).get(field).await.as_str().unwrap_or_default(), "");
    }

    // Clients send line breaks unescaped, which is not JSON.
    let update = owner(OPEN).set_props(json!({"description": "One\nTwo"}));
    let raw = string(&update["value"]["json"]).replace("\\n", "\n");
    chain.accept(&[with_field(update, "json", &raw)]).await;
    assert_eq!(chain.hive_community(OPEN).get("description").await, "One\nTwo");
    chain.finish().await;
}

async fn one_bad_property_voids_the_update(backend: Backend) {
    let letters = |count| json!("é".repeat(count));
    let bad_values = [
        (
            "title",
            vec![
                letters(2),
                letters(21),
                json!("@Oil"),
                json!("#Oil"),
                json!(" Oil"),
                json!("Oil "),
                json!(""),
                json!(1234),
                json!(null),
            ],
        ),
        ("about", vec![letters(121), json!("Padded "), json!(null)]),
        ("description", vec![letters(1001), json!(" Padded"), json!(7)]),
        ("flag_text", vec![letters(1001), json!(" "), json!([])]),
        ("lang", vec![json!("xx"), json!("EN"), json!("eng"), json!("")]),
        ("is_nsfw", vec![json!("true"), json!(1), json!(null)]),
        ("type_id", vec![json!(0), json!(4), json!("2"), json!(null)]),
        (
            "settings",
            vec![
                json!("{}"),
                json!([]),
                json!(null),
                json!({"avatar_url": "a.png"}),
                json!({"cover_url": "ftp://a.example"}),
            ],
        ),
        ("colour", vec![json!("red")]),
    ];
    let mut chain = Chain::with_communities(backend).await;
    for (key, values) in bad_values {
        let update = |value| {
            let mut props = json!({"title": "Valid", "about": "Valid"});
            props[key] = value;
            owner(OPEN).set_props(props)
        };
        chain.reject(&values.into_iter().map(update).collect::<Vec<_>>()).await;
    }
    chain
        .reject(&[json!("Oil"), json!([]), json!(null)].map(|props| owner(OPEN).set_props(props)))
        .await;
    chain.ignore(&[owner(OPEN).set_props(json!({}))]).await;

    let longest = json!({
        "title": letters(20), "about": letters(120), "description": letters(1000),
        "flag_text": letters(1000),
    });
    chain.accept(&[owner(OPEN).set_props(longest.clone())]).await;
    assert_eq!(
        chain.hive_community(OPEN).select("title about description flag_text: rules").await,
        longest
    );
    chain.finish().await;
}

async fn anyone_can_subscribe_once(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    chain.accept(&["ann", "bob", "cat", "muted"].map(|name| by(name, COUNCIL).subscribe())).await;
    chain.accept(&[by("ann", OPEN).subscribe()]).await;
    chain.ignore(&[by("ann", COUNCIL).subscribe(), by("dan", COUNCIL).unsubscribe()]).await;
    chain.reject(&[by("ann", "hive-199999").subscribe(), by("ann", "bob").subscribe()]).await;

    let council = chain.hive_community(COUNCIL);
    assert_eq!(sorted(council.names("subscribers", "").await), ["ann", "bob", "cat", "muted"]);
    assert_eq!(council.get("subscriberCount").await, 4);
    assert_eq!(sorted(chain.hive_account("ann").names("communities", "").await), [OPEN, COUNCIL]);
    assert_eq!(
        chain.membership(COUNCIL, "ann").await,
        json!({"role": "GUEST", "title": null, "subscribed": true})
    );
    assert_eq!(chain.flags("ann", COUNCIL).await, NOTHING);

    // Leaving keeps a role, and a reset of every list keeps a subscription.
    chain.accept(&[by("muted", COUNCIL).unsubscribe(), by("ann", COUNCIL).unsubscribe()]).await;
    chain.accept(&[set_follow("ann", OPEN, &["reset_all_lists"])]).await;
    assert_eq!(chain.hive_community(COUNCIL).get("subscriberCount").await, 2);
    assert_eq!(chain.hive_account("ann").names("communities", "").await, [OPEN]);
    assert_eq!(
        chain.membership(COUNCIL, "muted").await,
        json!({"role": "MUTED", "title": null, "subscribed": false})
    );
    chain.finish().await;
}

async fn every_action_needs_its_exact_keys_and_one_posting_authority(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    chain.accept(&[write("ann/p", OPEN)]).await;
    let admin = by("admin", OPEN);
    let actions = [
        admin.subscribe(),
        admin.unsubscribe(),
        admin.set_role("ann", "member"),
        admin.set_title("ann", "Painter"),
        admin.set_props(json!({"title": "Oil"})),
        admin.pin("ann/p"),
        admin.unpin("ann/p"),
        admin.mute("ann/p"),
        admin.unmute("ann/p"),
        admin.flag("ann/p"),
    ];
    for action in actions {
        let payload: Value = serde_json::from_str(&string(&action["value"]["json"])).unwrap();
        let mut voided = wrongly_signed(&action).to_vec();
        voided.push(with_key(action.clone(), "app", json!("pen")));
        voided.push(custom_json("admin", "community", json!([payload[0], payload[1], {}])));
        for (key, value) in payload[1].as_object().unwrap() {
            voided.push(without_key(action.clone(), key));
            voided.push(with_key(action.clone(), key, json!(7)));
            if let Some(text) = value.as_str() {
                voided.push(with_key(action.clone(), key, json!(format!("{text} "))));
            }
        }
        chain.reject(&voided).await;
        chain.accept(&[as_pair(&action)]).await;
    }
    chain.reject(&[admin.action("dissolve", json!({})), bare(admin.subscribe())]).await;
    chain.reject(&[with_key(admin.pin("ann/p"), "notes", json!("Another action's key"))]).await;
    chain.finish().await;
}

async fn nul_is_stripped_from_a_communitys_texts(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let admin = by("admin", OPEN);
    chain
        .accept(&[
            write("ann/p", OPEN),
            admin.set_props(json!({"title": "O\0il", "settings": {"k\0ey": "a\0b"}})),
            admin.set_title("ann", "Pain\0ter"),
            with_key(admin.mute("ann/p"), "notes", json!("Sp\0am")),
        ])
        .await;
    assert_eq!(
        chain.hive_community(OPEN).select("title settings").await,
        json!({"title": "Oil", "settings": {"key": "ab"}})
    );
    assert_eq!(chain.membership(OPEN, "ann").await["title"], "Painter");
    let log = chain.root().nodes("labelLog", "subject: \"hive:ann/p\"", "note").await;
    assert_eq!(log, [json!({"note": "Spam"})]);
    chain.finish().await;
}
