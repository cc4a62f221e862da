//! Muted and pinned posts, muted authors, and the log of them.

use super::prelude::*;

on_both_databases!(
    a_communitys_type_decides_who_may_write,
    a_post_is_judged_once_when_it_is_created,
    only_moderators_mute_and_pin_and_only_their_own_communitys_posts,
    a_muted_post_leaves_feeds_but_can_be_read,
    a_reply_inherits_the_mute_that_its_parent_has_then,
    pins_are_listed_newest_first_and_stay_in_place,
    an_edit_keeps_a_mute_and_a_pin_and_a_recreation_does_not,
    a_muted_role_labels_its_posts_in_that_community_alone,
    a_flag_changes_nothing,
    moderation_is_logged_in_public,
);

async fn a_communitys_type_decides_who_may_write(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    // Whether a top-level post and a reply need a member.
    for (community, needs_member) in
        [(OPEN, [false, false]), (JOURNAL, [true, false]), (COUNCIL, [true, true])]
    {
        let thread = format!("{community}/thread");
        let authors = ["muted", "ann", "member", "mod", "admin", community];
        let posts =
            |author: &str| ["top", "reply"].map(|kind| format!("{author}/{kind}-{community}"));
        let mut operations = vec![write(&thread, community), by("ann", community).subscribe()];
        for [top, reply] in authors.map(posts) {
            operations.extend([write(&top, community), write(&reply, &thread)]);
        }
        chain.accept(&operations).await;

        for (rank, author) in authors.into_iter().enumerate() {
            for (post, needs_member) in posts(author).iter().zip(needs_member) {
                assert_eq!(chain.is_muted(post).await, needs_member && rank < 2, "{post}");
                assert_eq!(
                    name_of(&chain.hive_post(post).get("community { ref }").await),
                    community
                );
            }
        }
    }
    chain.finish().await;
}

async fn a_post_is_judged_once_when_it_is_created(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    chain
        .accept(&[
            write("ann/as-guest", JOURNAL),
            owner(JOURNAL).set_role("ann", "member"),
            write("ann/as-member", JOURNAL),
            owner(JOURNAL).set_role("ann", "guest"),
            write("bob/while-open", OPEN),
            owner(OPEN).set_props(json!({"type_id": 3})),
            write("bob/while-closed", OPEN),
        ])
        .await;
    let edits =
        [comment("ann/as-member", JOURNAL, "Edited"), comment("bob/while-closed", OPEN, "Edited")];
    chain.accept(&[&[owner(OPEN).set_props(json!({"type_id": 1}))][..], &edits].concat()).await;
    assert_eq!(chain.root().names("latest", "").await, ["bob/while-open", "ann/as-member"]);

    // A moderator can let such a post in.
    chain.accept(&[by("mod", JOURNAL).unmute("ann/as-guest")]).await;
    assert_eq!(
        chain.hive_community(JOURNAL).names("posts", "").await,
        ["ann/as-member", "ann/as-guest"]
    );
    chain.finish().await;
}

async fn only_moderators_mute_and_pin_and_only_their_own_communitys_posts(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let moderator = by("mod", OPEN);
    chain
        .accept(&[
            write("ann/plain", OPEN),
            write("ann/marked", OPEN),
            write("ann/gone", OPEN),
            write("ann/blog", "art"),
            moderator.mute("ann/marked"),
            moderator.pin("ann/marked"),
            delete_comment("ann/gone"),
        ])
        .await;
    let actions = |actor: Actor| {
        [
            actor.mute("ann/plain"),
            actor.pin("ann/plain"),
            actor.unmute("ann/marked"),
            actor.unpin("ann/marked"),
        ]
    };
    for actor in [
        by("member", OPEN),
        by("ann", OPEN),
        by("muted", OPEN),
        by(JOURNAL, OPEN),
        by("mod", JOURNAL),
    ] {
        chain.reject(&actions(actor)).await;
    }
    for post in ["ann/blog", "ann/gone", "ann/never", "nobody/p"] {
        chain.reject(&[moderator.mute(post), moderator.pin(post)]).await;
    }
    for notes in [String::new(), "é".repeat(121)] {
        let noted = |action| with_key(action, "notes", json!(notes));
        chain
            .reject(&[moderator.mute("ann/plain"), moderator.unmute("ann/marked")].map(noted))
            .await;
    }
    // A repeat adds no row to the log either.
    chain
        .ignore(&[
            moderator.mute("ann/marked"),
            moderator.pin("ann/marked"),
            moderator.unmute("ann/plain"),
            moderator.unpin("ann/plain"),
        ])
        .await;

    chain.accept(&actions(moderator)).await;
    assert_eq!(chain.label_values("ann/plain").await, ["community-muted", "community-pinned"]);
    assert_eq!(chain.label_values("ann/marked").await, NOTHING);

    // The author's rank is no protection.
    let longest = with_key(moderator.mute("admin/p"), "notes", json!("é".repeat(120)));
    chain.accept(&[write("admin/p", OPEN), longest]).await;
    assert!(chain.is_muted("admin/p").await);
    chain.finish().await;
}

async fn a_muted_post_leaves_feeds_but_can_be_read(backend: Backend) {
    async fn assert_listed(client: &Client, filter: &str, expected: &[&str]) {
        let lists = [
            (client.root(), "latest", String::new()),
            (client.root(), "hot", String::new()),
            (client.root(), "trending", String::new()),
            (client.root(), "category", format!("name: \"{OPEN}\"")),
            (client.root(), "following", "account: \"hive:bob\"".to_owned()),
            (client.root(), "mentions", "account: \"hive:bob\"".to_owned()),
            (client.root(), "subscribed", "account: \"hive:bob\"".to_owned()),
            (client.hive_community(OPEN), "posts", "sort: TRENDING".to_owned()),
            (client.hive_account("ann"), "posts", String::new()),
        ];
        for (subject, field, arguments) in lists {
            let arguments = format!("{arguments} {filter}");
            assert_eq!(subject.names(field, &arguments).await, expected, "{field}({arguments})");
        }
    }

    let mut chain = Chain::with_communities(backend).await;
    let post = comment("ann/p", OPEN, "For @bob");
    chain.accept(&[post, set_follow("bob", "ann", &["blog"]), by("bob", OPEN).subscribe()]).await;
    assert_listed(&chain, "", &["ann/p"]).await;

    chain.accept(&[by("mod", OPEN).mute("ann/p")]).await;
    assert_listed(&chain, "", &[]).await;
    assert_listed(&chain, SHOW_MUTED, &["ann/p"]).await;
    assert_eq!(
        chain.hive_post("ann/p").select("text labels { labeler value }").await,
        json!({
            "text": "For @bob",
            "labels": [{"labeler": "hive:hive-100001", "value": "community-muted"}],
        })
    );

    chain.accept(&[by("admin", OPEN).unmute("ann/p")]).await;
    assert_listed(&chain, "", &["ann/p"]).await;
    chain.finish().await;
}

async fn a_reply_inherits_the_mute_that_its_parent_has_then(backend: Backend) {
    async fn muted(client: &Client) -> Vec<&'static str> {
        let mut muted = Vec::new();
        for post in ["ann/p", "bob/before", "bob/under-before", "admin/after", "cat/deeper"] {
            if client.is_muted(post).await {
                muted.push(post);
            }
        }
        muted
    }

    let mut chain = Chain::with_communities(backend).await;
    let moderator = by("mod", OPEN);
    chain
        .accept(&[write("ann/p", OPEN), write("bob/before", "ann/p"), moderator.mute("ann/p")])
        .await;
    chain
        .accept(&[
            write("admin/after", "ann/p"),
            write("cat/deeper", "admin/after"),
            write("bob/under-before", "bob/before"),
        ])
        .await;
    assert_eq!(muted(&chain).await, ["ann/p", "admin/after", "cat/deeper"]);
    let post = chain.hive_post("ann/p");
    assert_eq!(post.names("replies", "").await, ["bob/before"]);
    assert_eq!(
        post.select("replyCount descendantCount").await,
        json!({"replyCount": 2, "descendantCount": 4})
    );

    // Mutes are lifted one at a time, from the top.
    chain.reject(&[moderator.unmute("admin/after")]).await;
    chain.accept(&[moderator.unmute("ann/p")]).await;
    assert_eq!(muted(&chain).await, ["admin/after", "cat/deeper"]);
    chain.reject(&[moderator.unmute("cat/deeper")]).await;
    chain.accept(&[moderator.unmute("admin/after"), moderator.unmute("cat/deeper")]).await;
    assert_eq!(muted(&chain).await, NOTHING);

    // A mute by the community's type is inherited too.
    chain.accept(&[write("ann/uninvited", JOURNAL), write("member/re", "ann/uninvited")]).await;
    assert!(chain.is_muted("member/re").await);
    chain.finish().await;
}

async fn pins_are_listed_newest_first_and_stay_in_place(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let moderator = by("mod", OPEN);
    chain.accept(&["ann/a", "ann/b", "ann/c", "ann/d"].map(|post| write(post, OPEN))).await;
    for post in ["ann/b", "ann/c", "ann/a"] {
        chain.accept(&[moderator.pin(post)]).await;
    }
    assert_eq!(chain.pinned(OPEN).await, ["ann/c", "ann/b", "ann/a"]);
    assert_eq!(chain.pinned(JOURNAL).await, NOTHING);
    assert_eq!(
        chain.hive_community(OPEN).names("posts", "").await,
        ["ann/d", "ann/c", "ann/b", "ann/a"]
    );

    chain
        .accept(&[
            moderator.unpin("ann/b"),
            delete_comment("ann/c"),
            write("bob/re", "ann/a"),
            payout("ann/a"),
        ])
        .await;
    assert_eq!(chain.pinned(OPEN).await, ["ann/a"]);
    assert_eq!(chain.label_values("bob/re").await, NOTHING);
    chain.finish().await;
}

async fn an_edit_keeps_a_mute_and_a_pin_and_a_recreation_does_not(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let mark = |post| [by("mod", OPEN).mute(post), by("mod", OPEN).pin(post)];
    let posts = ["ann/edited", "ann/again", "ann/moved", "ann/left"];
    chain
        .accept(&[posts.map(|post| write(post, OPEN)).to_vec(), posts.map(mark).concat()].concat())
        .await;
    chain.accept(&["ann/again", "ann/moved", "ann/left"].map(delete_comment)).await;
    chain
        .accept(&[
            comment("ann/edited", JOURNAL, "Edited"),
            write("ann/again", OPEN),
            write("ann/moved", JOURNAL),
            write("ann/left", "art"),
        ])
        .await;

    assert_eq!(chain.label_values("ann/edited").await, ["community-muted", "community-pinned"]);
    assert_eq!(chain.label_values("ann/again").await, NOTHING);
    assert_eq!(
        chain.hive_post("ann/left").select("labels { value } community { ref }").await,
        json!({"labels": [], "community": null})
    );
    assert_eq!(
        chain.hive_post("ann/moved").get("labels { labeler value }").await,
        json!([{"labeler": "hive:hive-200002", "value": "community-muted"}])
    );
    assert_eq!(
        chain.hive_community(OPEN).names("posts", SHOW_MUTED).await,
        ["ann/again", "ann/edited"]
    );
    assert_eq!(chain.pinned(OPEN).await, ["ann/edited"]);

    chain.accept(&mark("ann/again")).await;
    assert_eq!(chain.label_values("ann/again").await, ["community-muted", "community-pinned"]);
    chain.finish().await;
}

async fn a_muted_role_labels_its_posts_in_that_community_alone(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    chain
        .accept(&[write("ann/before", OPEN), write("ann/blog", "art"), write("member/p", JOURNAL)])
        .await;
    assert_eq!(chain.label_values("ann/before").await, NOTHING);
    chain.accept(&[by("mod", OPEN).set_role("ann", "muted")]).await;
    chain
        .accept(&[
            write("ann/after", OPEN),
            write("ann/elsewhere", "member/p"),
            write("bob/re", "ann/after"),
            write("ann/re", "bob/re"),
        ])
        .await;

    for post in ["ann/before", "ann/after", "ann/re"] {
        assert_eq!(
            chain.hive_post(post).get("labels { labeler value }").await,
            json!([{"labeler": "hive:hive-100001", "value": "community-muted-author"}]),
            "{post}"
        );
    }
    for post in ["ann/blog", "ann/elsewhere", "bob/re"] {
        assert_eq!(chain.label_values(post).await, NOTHING, "{post}");
    }
    let hide = "filter: {hideLabels: [\"community-muted-author\"]}";
    assert_eq!(chain.hive_community(OPEN).names("posts", "").await, ["ann/after", "ann/before"]);
    assert_eq!(chain.root().names("latest", hide).await, ["member/p", "ann/blog"]);

    chain.accept(&[by("mod", OPEN).set_role("ann", "guest")]).await;
    assert_eq!(chain.label_values("ann/after").await, NOTHING);
    assert_eq!(chain.hive_community(OPEN).names("posts", hide).await, ["ann/after", "ann/before"]);
    chain.finish().await;
}

async fn a_flag_changes_nothing(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    chain.accept(&[write("ann/p", OPEN)]).await;
    let import = chain.ignore(&["bob", "mod"].map(|name| by(name, OPEN).flag("ann/p"))).await;
    assert_eq!(import.count("rejected"), 0);
    chain.ignore(&[by("bob", OPEN).flag("ann/p"), by("muted", OPEN).flag("ann/p")]).await;
    chain.finish().await;
}

async fn moderation_is_logged_in_public(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let (moderator, admin) = (by("mod", OPEN), by("admin", OPEN));
    chain.accept(&[write("ann/p", OPEN), moderator.pin("ann/p"), moderator.mute("ann/p")]).await;
    chain
        .accept(&[admin.unmute("ann/p"), admin.unpin("ann/p"), moderator.set_role("ann", "muted")])
        .await;
    chain.accept(&[admin.set_role("ann", "member"), write("ann/uninvited", JOURNAL)]).await;

    let fields = "subject labeler value negated moderator note";
    let rows = chain.root().nodes("labelLog", "account: \"hive:ann\"", fields).await;
    let row = |community, subject, value, negated, moderator: Option<&str>, note: Option<&str>| {
        json!({
            "subject": format!("hive:{subject}"), "labeler": format!("hive:{community}"),
            "value": format!("community-{value}"), "negated": negated,
            "moderator": moderator.map(|name| format!("hive:{name}")), "note": note,
        })
    };
    assert_eq!(
        rows[1..],
        [
            row(OPEN, "ann", "muted-author", true, Some("admin"), None),
            row(OPEN, "ann", "muted-author", false, Some("mod"), None),
            row(OPEN, "ann/p", "pinned", true, Some("admin"), None),
            row(OPEN, "ann/p", "muted", true, Some("admin"), Some("Sorry")),
            row(OPEN, "ann/p", "muted", false, Some("mod"), Some("Spam")),
            row(OPEN, "ann/p", "pinned", false, Some("mod"), None),
        ]
    );
    // The community's type muted this one, and its note may say so.
    assert_eq!(
        rows[0],
        row(JOURNAL, "ann/uninvited", "muted", false, None, rows[0]["note"].as_str())
    );

    let of_post = chain.root().nodes("labelLog", "subject: \"hive:ann/p\"", fields).await;
    assert_eq!(of_post, rows[3..]);
    let of_journal = format!("labeler: {}", quoted(JOURNAL));
    assert_eq!(
        chain.root().nodes("labelLog", &of_journal, "subject").await,
        [json!({"subject": "hive:ann/uninvited"}), json!({"subject": "hive:muted"})]
    );
    chain.finish().await;
}
