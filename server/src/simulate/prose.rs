//! Names and sentences for the simulated network.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

const FIRST_NAMES: [&str; 24] = [
    "alice", "bob", "carmen", "dmitri", "esi", "farid", "greta", "hiro", "imani", "jonas", "kavya",
    "luca", "mei", "nadia", "omar", "priya", "quinn", "rosa", "sven", "tariq", "uma", "viktor",
    "wanjiru", "yara",
];
const LAST_NAMES: [&str; 12] = [
    "Almeida", "Berg", "Chen", "Diallo", "Eriksen", "Fischer", "Garcia", "Haddad", "Ito",
    "Kowalski", "Mensah", "Novak",
];

pub struct Subject {
    category: &'static str,
    tags: [&'static str; 4],
    things: [&'static str; 4],
}

pub const SUBJECTS: [Subject; 8] = [
    Subject {
        category: "tech",
        tags: ["rust", "databases", "opensource", "graphql"],
        things: ["the query planner", "my tiny parser", "the build cache", "a lock-free queue"],
    },
    Subject {
        category: "food",
        tags: ["baking", "recipes", "coffee", "fermentation"],
        things: [
            "my sourdough starter",
            "a pot of ramen broth",
            "the new espresso grinder",
            "last year's kimchi",
        ],
    },
    Subject {
        category: "travel",
        tags: ["trains", "hiking", "islands", "maps"],
        things: [
            "the night train route",
            "a coastal footpath",
            "the ferry timetable",
            "my packing list",
        ],
    },
    Subject {
        category: "music",
        tags: ["jazz", "synths", "vinyl", "practice"],
        things: [
            "a four-bar loop",
            "the old upright piano",
            "our set list",
            "a borrowed synthesizer",
        ],
    },
    Subject {
        category: "science",
        tags: ["space", "biology", "climate", "maths"],
        things: [
            "the telescope mount",
            "a tide pool survey",
            "the rainfall record",
            "a stubborn proof",
        ],
    },
    Subject {
        category: "art",
        tags: ["sketching", "printmaking", "ceramics", "photography"],
        things: [
            "a linocut of the harbour",
            "the blue glaze",
            "my sketchbook",
            "a roll of expired film",
        ],
    },
    Subject {
        category: "garden",
        tags: ["tomatoes", "compost", "bees", "seeds"],
        things: ["the tomato bed", "the compost heap", "a wildflower patch", "the pear tree"],
    },
    Subject {
        category: "books",
        tags: ["reading", "poetry", "writing", "libraries"],
        things: [
            "chapter three",
            "a translation of my poems",
            "the reading list",
            "the second draft",
        ],
    },
];

const OPENINGS: [&str; 8] = [
    "Spent the whole weekend on",
    "Finally made some progress with",
    "I keep coming back to",
    "A short update on",
    "Lost an evening to",
    "Started over with",
    "Three things I learned from",
    "Someone asked me about",
];
const VERDICTS: [&str; 8] = [
    "It went better than I expected.",
    "The simplest approach won again.",
    "Patience turned out to be the missing part.",
    "Half of what I believed was wrong, and I am glad to know it.",
    "Notes to follow once I have slept.",
    "Would anyone like a longer write-up?",
    "Next time I will measure first.",
    "Small steps, but they add up.",
];
const REPLIES: [&str; 8] = [
    "This matches what I found.",
    "How long did it take you?",
    "I had the opposite experience, oddly enough.",
    "Saving this for the weekend.",
    "Lovely work. Please keep us posted.",
    "What would you do differently next time?",
    "Thanks, that clears it up.",
    "I tried this last year and gave up too soon.",
];
const OTHER_LANGUAGES: [(&str, &str); 4] = [
    ("es", "Hoy por fin he terminado el proyecto, y ha salido mejor de lo que esperaba."),
    ("de", "Das ganze Wochenende daran gesessen, und es hat sich gelohnt."),
    ("pt", "Mais um pequeno passo hoje. Amanhã conto como correu."),
    ("ja", "週末ずっと取り組んで、やっと完成しました。"),
];

/// Valid as a Hive account's name too.
pub fn account_name(index: usize) -> String {
    numbered(FIRST_NAMES[index % FIRST_NAMES.len()], index / FIRST_NAMES.len())
}

pub fn category_name(index: usize) -> String {
    numbered(SUBJECTS[index % SUBJECTS.len()].category, index / SUBJECTS.len())
}

fn numbered(name: &str, number: usize) -> String {
    if number == 0 { name.to_owned() } else { format!("{name}{}", number + 1) }
}

fn pick<T: Copy>(rng: &mut impl Rng, options: &[T]) -> T {
    *options.choose(rng).expect("there are options")
}

/// A display name and a bio.
pub fn profile(rng: &mut impl Rng, account: usize) -> (String, String) {
    let (initial, rest) = FIRST_NAMES[account % FIRST_NAMES.len()].split_at(1);
    let subject = &SUBJECTS[account % SUBJECTS.len()];
    let name = format!("{}{rest} {}", initial.to_uppercase(), pick(rng, &LAST_NAMES));
    (
        name,
        format!(
            "A simulated account. Mostly {} and {}.",
            subject.category,
            pick(rng, &subject.tags)
        ),
    )
}

pub struct Words {
    pub text: String,
    pub language: &'static str,
}

pub fn compose(
    rng: &mut impl Rng,
    category: usize,
    is_reply: bool,
    mentioned: Option<&str>,
) -> Words {
    let subject = &SUBJECTS[category % SUBJECTS.len()];
    let (language, mut text) = if is_reply {
        ("en", pick(rng, &REPLIES).to_owned())
    } else if rng.random_bool(0.12) {
        let (language, text) = pick(rng, &OTHER_LANGUAGES);
        (language, text.to_owned())
    } else {
        (
            "en",
            format!(
                "{} {}. {}",
                pick(rng, &OPENINGS),
                pick(rng, &subject.things),
                pick(rng, &VERDICTS)
            ),
        )
    };
    text.extend(mentioned.map(|name| format!(" cc @{name}")));
    let tags = if is_reply { 0 } else { rng.random_range(0..=3) };
    text.extend(subject.tags.sample(rng, tags).map(|tag| format!(" #{tag}")));
    Words { text, language }
}
