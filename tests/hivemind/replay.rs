//! Random operations give one state, however they are batched or repeated.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::prelude::*;

on_both_databases!(
    random_blocks_replay_with_a_complete_history,
    random_blocks_replay_from_midway,
    a_transaction_applies_in_order_and_once_in_either_form
);

const BLOCKS: usize = 30;
const STEPS_PER_BLOCK: usize = 12;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("FEEDLOOM_TEST_SEEDS").map_or(2, |count| count.parse().unwrap())
}

async fn random_blocks_replay_with_a_complete_history(backend: Backend) {
    for seed in seeds() {
        grow_and_replay(Chain::with_communities(backend).await, seed).await;
    }
}

async fn random_blocks_replay_from_midway(backend: Backend) {
    for seed in seeds() {
        grow_and_replay(Chain::midway(backend).await, seed).await;
    }
}

async fn grow_and_replay(mut chain: Chain, seed: u64) {
    println!("seed {seed}");
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    for _ in 0..BLOCKS {
        let mut operations: Vec<_> = (0..STEPS_PER_BLOCK).flat_map(|_| step(&mut random)).collect();
        if random.random_bool(0.2) {
            operations.push(payout(&post(random.random_range(0..POSTS))));
        }
        chain.add(&operations).await;
    }
    chain.finish().await;
}

/// Few, so that operations meet.
const POSTS: usize = 15;

fn post(number: usize) -> String {
    format!("{}/p{number}", PEOPLE[number % PEOPLE.len()])
}

/// One operation, valid or not, with its virtual operation if it has one.
fn step(random: &mut ChaCha8Rng) -> Vec<Value> {
    let mut pick = |options: &[&'static str]| *options.choose(random).unwrap();
    let (person, other) = (pick(&PEOPLE), pick(&PEOPLE));
    let community = pick(&[OPEN, OPEN, JOURNAL, COUNCIL]);
    let actor = by(pick(&[community, community, "mod", person]), community);
    let category = pick(&[community, community, "art"]);
    let role = pick(&["muted", "guest", "member", "mod", "admin"]);
    let word = pick(&[
        "blog",
        "blog",
        "ignore",
        "",
        "blacklist",
        "unblacklist",
        "follow_muted",
        "unfollow_muted",
        "follow_blacklist",
        "reset_following_list",
        "reset_muted_list",
        "reset_all_lists",
    ]);
    let number = random.random_range(0..POSTS);
    let subject = post(number);
    let operation = match random.random_range(0..24) {
        0..3 => write(&subject, category),
        // A parent's number is lower, so that no thread is a loop.
        3..6 if number > 0 => write(&subject, &post(random.random_range(0..number))),
        3..7 => delete_comment(&subject),
        7..10 => return weighed_vote(person, &subject, random.random_range(-3..6) << 40).to_vec(),
        10..13 => set_follow(person, other, &[word]),
        13 => reblog(person, &subject),
        14 => undo_reblog(person, &subject),
        15 => by(person, community).subscribe(),
        16 => by(person, community).unsubscribe(),
        17 => actor.set_role(other, role),
        18 => actor.set_title(other, role),
        19 => actor.set_props(json!({"type_id": random.random_range(1..4), "title": role})),
        20 => actor.mute(&subject),
        21 => actor.unmute(&subject),
        22 => actor.pin(&subject),
        _ => actor.unpin(&subject),
    };
    vec![operation]
}

async fn a_transaction_applies_in_order_and_once_in_either_form(backend: Backend) {
    let operations = [
        create_account(JOURNAL),
        owner(JOURNAL).set_role("ann", "mod"),
        write("ann/p", JOURNAL),
        by("ann", JOURNAL).mute("ann/p"),
        by("ann", JOURNAL).unmute("ann/p"),
        by("ann", JOURNAL).pin("ann/p"),
    ];
    let mut block = chain_block(0, &operations[..1]);
    block["transactions"][0]["operations"] = json!(operations);
    let mut entries = history(0, &operations);
    for (position, entry) in entries.as_array_mut().unwrap().iter_mut().enumerate() {
        entry["trx_in_block"] = json!(0);
        entry["op_in_trx"] = json!(position);
    }
    for forms in [[&block, &entries], [&entries, &block]] {
        let store = configured_store(backend, "").await;
        for form in forms {
            import_lines(&store, "hive", std::slice::from_ref(form)).await;
            let server = serve(&store).await;
            assert_eq!(server.label_values("ann/p").await, ["community-pinned"]);
            assert_eq!(server.root().nodes("labelLog", "", "value").await.len(), 3);
        }
    }
}
