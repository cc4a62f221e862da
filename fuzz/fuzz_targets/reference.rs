//! What a person types for an account or a post.

#![no_main]

use feedloom::reference::{self, TypedAccount, typed_post};
use feedloom_entity::Network;

libfuzzer_sys::fuzz_target!(|typed: &str| {
    let account = TypedAccount::parse(typed);
    assert!(!account.id.contains('\0') && !account.name_key.contains('\0'));
    for candidate in typed_post(typed) {
        assert!(!candidate.contains('\0'));
        let (network, id) = reference::split(&candidate).expect("a candidate has a network");
        assert_eq!(reference::of(network, id), candidate);
    }
    assert!(reference::community_kind(typed).is_none() || reference::network(typed).is_chain());
    assert!(!reference::is_profile(typed) || reference::network(typed) == Network::Bluesky);

    // An app's id can be any text, even another network's reference.
    let id = typed.replace('\0', "");
    let full = reference::of(Network::App, id.trim());
    let account = TypedAccount::parse(&full);
    assert_eq!((account.network, account.id.as_str()), (Some(Network::App), id.trim()));
    assert_eq!(typed_post(&full), [full]);
});
