//! Roles and titles in a community.

use super::prelude::*;

on_both_databases!(
    a_role_is_set_only_from_above,
    anyone_but_the_owner_can_step_down,
    a_role_holds_in_one_community_from_its_operation_on,
    a_community_has_at_most_a_hundred_moderators,
    a_moderator_gives_titles_to_anyone,
    roles_are_listed_from_the_highest,
);

/// From the lowest to the highest.
const RANKS: [&str; 6] = ["muted", "guest", "member", "mod", "admin", "owner"];
const MOD: usize = 3;

/// Tries every role of the actor on every role of the target with every new role.
async fn a_role_is_set_only_from_above(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let actors = ["muted", "ann", "member", "mod", "admin", OPEN];
    for (rank, actor) in actors.into_iter().enumerate() {
        let cases: Vec<_> = (0..5)
            .flat_map(|old| (0..6).map(move |new| (format!("case{old}{new}"), old, new)))
            .filter(|(_, old, new)| old != new)
            .collect();
        let mut setup = Vec::new();
        for (name, old, _) in &cases {
            if rank == 0 {
                setup.push(create_account(name));
            }
            setup.push(owner(OPEN).set_role(name, RANKS[*old]));
        }
        chain.add(&setup).await;

        let attempts =
            cases.iter().map(|(name, _, new)| by(actor, OPEN).set_role(name, RANKS[*new]));
        let import = chain.add(&attempts.collect::<Vec<_>>()).await;
        let mut refused = 0;
        for (name, old, new) in cases {
            let is_allowed = rank >= MOD && old < rank && new < rank;
            refused += usize::from(!is_allowed);
            assert_eq!(
                chain.role(OPEN, &name).await.to_lowercase(),
                RANKS[if is_allowed { new } else { old }],
                "{} changes {} to {}",
                RANKS[rank],
                RANKS[old],
                RANKS[new]
            );
        }
        assert_eq!(import.count("rejected"), refused, "{}", RANKS[rank]);
    }
    chain.reject(&["Mod", "king", ""].map(|role| owner(OPEN).set_role("bob", role))).await;
    chain
        .reject(&[
            owner(OPEN).set_role("nobody", "member"),
            owner(OPEN).set_title("nobody", "Ghost"),
        ])
        .await;
    chain.finish().await;
}

async fn anyone_but_the_owner_can_step_down(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    chain
        .reject(&[
            owner(OPEN).set_role(OPEN, "admin"),
            by("admin", OPEN).set_role(OPEN, "guest"),
            by("mod", OPEN).set_role("mod", "admin"),
            // Below moderator, one cannot change even one's own role.
            by("member", OPEN).set_role("member", "guest"),
            by("muted", OPEN).set_role("muted", "guest"),
        ])
        .await;
    chain
        .accept(&[
            by("admin", OPEN).set_role("admin", "mod"),
            by("mod", OPEN).set_role("mod", "guest"),
        ])
        .await;
    assert_eq!(chain.role(OPEN, "admin").await, "MOD");
    assert_eq!(chain.role(OPEN, "mod").await, "GUEST");
    chain.finish().await;
}

async fn a_role_holds_in_one_community_from_its_operation_on(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let promote = |name| by("ann", OPEN).set_role(name, "member");
    let operations = [
        promote("bob"),
        owner(OPEN).set_role("ann", "mod"),
        promote("cat"),
        by("ann", JOURNAL).set_role("cat", "member"),
        owner(OPEN).set_role("ann", "member"),
        promote("dan"),
    ];
    assert_eq!(chain.add(&operations).await.count("rejected"), 3);
    for (name, role) in [("bob", "GUEST"), ("cat", "MEMBER"), ("dan", "GUEST")] {
        assert_eq!(chain.role(OPEN, name).await, role, "{name}");
    }
    assert_eq!(chain.role(JOURNAL, "cat").await, "GUEST");
    chain.finish().await;
}

async fn a_community_has_at_most_a_hundred_moderators(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    // The owner, the admin and the moderator count too.
    let names = numbered("mod", 3..100);
    let appoint = |name: &String| [create_account(name), owner(OPEN).set_role(name, "mod")];
    chain.accept(&names.iter().flat_map(appoint).collect::<Vec<_>>()).await;
    chain.reject(&["mod", "admin"].map(|role| owner(OPEN).set_role("ann", role))).await;

    chain
        .accept(&[
            owner(OPEN).set_role("mod3", "admin"),
            owner(OPEN).set_role("ann", "member"),
            owner(JOURNAL).set_role("ann", "mod"),
        ])
        .await;
    chain
        .accept(&[owner(OPEN).set_role("mod4", "member"), owner(OPEN).set_role("ann", "mod")])
        .await;
    chain.reject(&[owner(OPEN).set_role("mod4", "mod")]).await;
    assert_eq!(chain.role(OPEN, "ann").await, "MOD");
    chain.finish().await;
}

async fn a_moderator_gives_titles_to_anyone(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let moderator = by("mod", OPEN);
    chain
        .reject(&["member", "ann", "muted"].map(|name| by(name, OPEN).set_title(name, "Chief")))
        .await;
    chain.reject(&[moderator.set_title("ann", &"é".repeat(33))]).await;

    let longest = "é".repeat(32);
    chain
        .accept(&[moderator.set_title(OPEN, "Founder"), moderator.set_title("ann", &longest)])
        .await;
    assert_eq!(
        chain.membership(OPEN, OPEN).await,
        json!({"role": "OWNER", "title": "Founder", "subscribed": false})
    );
    assert_eq!(chain.membership(JOURNAL, "ann").await["title"], Value::Null);

    // A title and a role change apart from each other.
    chain.accept(&[moderator.set_role("ann", "member")]).await;
    assert_eq!(chain.membership(OPEN, "ann").await["title"], longest);
    chain.accept(&[moderator.set_title("ann", "")]).await;
    assert_eq!(
        chain.membership(OPEN, "ann").await,
        json!({"role": "MEMBER", "title": null, "subscribed": false})
    );
    chain.finish().await;
}

async fn roles_are_listed_from_the_highest(backend: Backend) {
    let mut chain = Chain::with_communities(backend).await;
    let admin = by("admin", OPEN);
    chain
        .accept(&[
            admin.set_title("ann", "Visitor"),
            admin.set_title("mod", "Editor"),
            admin.set_role("bob", "member"),
            admin.set_title("cat", "Gone"),
            by("dan", OPEN).subscribe(),
        ])
        .await;
    chain.accept(&[admin.set_role("bob", "guest"), admin.set_title("cat", "")]).await;
    assert_eq!(
        chain.roles(OPEN).await,
        [
            "hive-100001 OWNER",
            "admin ADMIN",
            "mod MOD Editor",
            "member MEMBER",
            "ann GUEST Visitor",
            "muted MUTED"
        ]
    );
    chain.finish().await;
}
