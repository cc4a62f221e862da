//! Finding accounts by the start of a name.

use super::prelude::*;

on_both_databases!(
    accounts_are_found_by_handle_or_by_any_word_of_their_name,
    accounts_that_share_a_long_name_page_newest_first,
);

async fn accounts_are_found_by_handle_or_by_any_word_of_their_name(backend: Backend) {
    let server = Server::start(backend).await;
    server
        .publish(&[
            profile("anna", "Anna Annandale"),
            profile("u1", "Zoë de la Cruz"),
            profile("u2", "山田太郎"),
            profile("u3", "Mary Anne"),
            profile("u4", "Ni\0na"),
            post("p", "ann"),
        ])
        .await;
    server.store.import_as("hive", &[chain_block(0, &[comment("annex.io/p", "art", "Hi")])]).await;
    for (prefix, expected) in [
        ("ann", &["ann", "anna", "u3", "hive:annex.io"][..]),
        ("@ANNA", &["anna"]),
        ("annex.i", &["hive:annex.io"]),
        ("zoe", &["u1"]),
        ("LA CR", &["u1"]),
        ("山田", &["u2"]),
        ("ni\0n", &["u4"]),
        ("nna", &[]),
        ("a%a", &[]),
        ("_", &[]),
        ("", &[]),
    ] {
        assert_pages(&server, &search_accounts(prefix), expected).await;
    }

    server
        .publish(&[profile("u3", "Mary"), deactivate("anna"), label_account(1, "ann", "!takedown")])
        .await;
    assert_pages(&server, &search_accounts("ann"), &["hive:annex.io"]).await;
    server.publish(&[reactivate("anna"), block("u1", "anna")]).await;
    assert_eq!(server.list(&search_accounts("anna")).await, ["anna"]);
    assert_eq!(server.as_viewer("u1").list(&search_accounts("anna")).await, NOTHING);
    server.store.assert_check_passes().await;
}

async fn accounts_that_share_a_long_name_page_newest_first(backend: Backend) {
    const START: &str = "internationalassociation";
    let server = Server::start(backend).await;
    let names = ["", "a", "ab", "b", "c"].map(|end| format!("{START}{end}"));
    server.publish(&[1, 3, 0, 4, 2].map(|n| profile(&names[n], ""))).await;
    assert_pages(&server, &search_accounts(&names[1]), &[2, 1].map(|n| names[n].as_str())).await;
    assert_pages(&server, &search_accounts(START), &[2, 4, 0, 3, 1].map(|n| names[n].as_str()))
        .await;
}
