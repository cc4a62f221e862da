//! Random events over so few names that they collide all the time: edits, re-creation, early
//! arrivals, cycles and contradicting labels are the rule here.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::harness::*;

const ACCOUNTS: [&str; 6] = ["ann", "bob", "cat", "dan", "eve", "Fay"];
const POST_IDS: usize = 20;
const TOPICS: [&str; 4] = ["rust", "Rust", "art", "news"];

/// Some of the events are edits by another author, which the server refuses.
pub fn dense_events(seed: u64, count: usize, out_of_order: bool) -> Vec<Event> {
    let mut generator = Generator { random: ChaCha8Rng::seed_from_u64(seed), earlier: Vec::new() };
    let mut clock = 0;
    for _ in 0..count {
        // Ties, near ties, and steps that a few likes can outweigh.
        clock += generator.pick(&[0, 1, MICROS, 60 * MICROS, 400 * MICROS]);
        let is_late = out_of_order && generator.chance(0.3);
        let delay = if is_late { generator.random.random_range(0..8_000) * MICROS } else { 0 };
        let event = generator.event().at_micros(clock - delay);
        generator.earlier.push(event);
    }
    generator.earlier
}

struct Generator {
    random: ChaCha8Rng,
    earlier: Vec<Event>,
}

impl Generator {
    fn event(&mut self) -> Event {
        let (account, target, id) = (self.pick(&ACCOUNTS), self.pick(&ACCOUNTS), self.post_id());
        match self.random.random_range(0..100) {
            0..24 => self.post(),
            24..29 => delete(&id),
            29..49 => self.sometimes_undone(like(account, &id), 0.2),
            49..61 => self.sometimes_undone(repost(account, &id), 0.25),
            61..73 => self.sometimes_undone(follow(account, target), 0.25),
            73..75 => self.sometimes_undone(mute(account, target), 0.4),
            75..77 => self.sometimes_undone(block(account, target), 0.4),
            77..78 => deactivate(account),
            78..83 => reactivate(account),
            83..85 => profile(account, &format!("Name {}", self.earlier.len())),
            85..94 => self.label(account, &id),
            _ => self.earlier.choose(&mut self.random).cloned().unwrap_or_else(|| delete(&id)),
        }
    }

    fn post(&mut self) -> Event {
        let number = self.random.random_range(0..POST_IDS);
        // Mostly the same author for an id, so that most edits are accepted.
        let usual_author = ACCOUNTS[number % ACCOUNTS.len()];
        let author = if self.chance(0.85) { usual_author } else { self.pick(&ACCOUNTS) };
        let mut text = format!("Draft {}", self.earlier.len());
        for _ in 0..2 {
            if self.chance(0.35) {
                text += &format!(" @{}", self.pick(&ACCOUNTS).to_uppercase());
            }
            if self.chance(0.3) {
                text += &format!(" #{}", self.pick(&TOPICS));
            }
        }
        let optional_fields = [
            ("parent", 0.45, json!(self.post_id())),
            ("quote", 0.2, json!(self.post_id())),
            ("category", 0.4, json!(self.pick(&TOPICS))),
            ("tags", 0.3, json!([self.pick(&TOPICS), self.pick(&TOPICS)])),
            ("language", 0.7, json!(self.pick(&["en", "de"]))),
            ("title", 0.2, json!("A title")),
        ];
        let mut event = post(&format!("p{number}"), author).text(&text);
        for (field, probability, value) in optional_fields {
            if self.chance(probability) {
                event = event.with(field, value);
            }
        }
        event
    }

    fn label(&mut self, account: &str, id: &str) -> Event {
        // Rising on the whole, with repeats and reversals.
        let seq = self.earlier.len() as i64 / 20 + self.random.random_range(1..5);
        let value = self.pick(&["!takedown", "!takedown", "!hide", "porn", "spam"]);
        let on_account = self.chance(0.2);
        let mut label = if on_account {
            label_account(seq, account, value)
        } else {
            label_post(seq, id, value)
        };
        label = label.with("labeler", self.pick(&["mod", "mod", "bot"]));
        // Lifts an earlier label often enough that most of the network stays visible.
        let earlier: Vec<_> = self.earlier.iter().filter(|event| event.kind() == "label").collect();
        if self.random.random_bool(0.55)
            && let Some(earlier) = earlier.choose(&mut self.random)
        {
            return (*earlier).clone().with("seq", seq).negated();
        }
        match self.random.random_range(0..6) {
            0 => label.with("expiresAt", "2001-01-01T00:00:00Z"),
            1 => label.with("expiresAt", "2200-01-01T00:00:00Z"),
            _ => label,
        }
    }

    fn sometimes_undone(&mut self, event: Event, probability: f64) -> Event {
        if self.chance(probability) { event.undone() } else { event }
    }

    fn post_id(&mut self) -> String {
        format!("p{}", self.random.random_range(0..POST_IDS))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }
}
