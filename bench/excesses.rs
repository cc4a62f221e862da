//! Requests that go over one limit each, at any size.

use serde_json::json;

/// Less room for a WebSocket message's envelope.
const BODY_BYTES: usize = (4 << 20) - 64;
const QUERY_BYTES: usize = 128 << 10;

pub struct Excess {
    pub limit: &'static str,
    /// Makes a request's JSON, whose length must be linear in the count.
    request: fn(usize) -> String,
    /// Just over the limit, and then the most that cost allows, if that is what stops it next.
    counts: &'static [usize],
}

pub const EXCESSES: [Excess; 12] = [
    Excess { limit: "Body", request: padding, counts: &[4 << 20] },
    Excess { limit: "Query text", request: operations, counts: &[6000] },
    Excess { limit: "Variables", request: variables, counts: &[17_000] },
    Excess { limit: "Nesting", request: nested_lists, counts: &[129] },
    Excess { limit: "Depth", request: ancestry, counts: &[32] },
    Excess { limit: "An alias's length", request: long_alias, counts: &[257] },
    Excess { limit: "Aliases", request: aliases, counts: &[10_001] },
    Excess { limit: "Directives", request: directives, counts: &[10_001] },
    Excess { limit: "Fragment expansion", request: doubling_fragments, counts: &[14] },
    Excess { limit: "Repeated fields", request: repeated_fields, counts: &[10_001] },
    Excess { limit: "Cost", request: nested_pages, counts: &[10] },
    Excess { limit: "Response size", request: copies_of_text, counts: &[3, 990] },
];

impl Excess {
    /// The least excess, then the greatest that each limit on bytes lets through.
    pub fn requests(&self) -> Vec<(&'static str, String)> {
        let [one, two] = [1, 2].map(|count| (self.request)(count).len());
        let filling = |bytes: usize| 1 + (bytes - one) / (two - one);
        let larger = [("128 KiB", filling(QUERY_BYTES)), ("4 MiB", filling(BODY_BYTES))];
        let larger = larger.into_iter().filter(|(_, count)| *count > self.counts[0]);
        let sizes =
            ["just over", "far over"].into_iter().zip(self.counts.iter().copied()).chain(larger);
        sizes.map(|(size, count)| (size, (self.request)(count))).collect()
    }
}

pub fn request(query: &str) -> String {
    json!({ "query": query }).to_string()
}

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn padding(count: usize) -> String {
    format!(r#"{{"query":"{{ __typename }}"{}}}"#, " ".repeat(count))
}

fn operations(count: usize) -> String {
    let query = numbered(count, |n| format!("query Q{n:06}{{__typename}}"));
    json!({ "query": query, "operationName": "Q000000" }).to_string()
}

fn variables(count: usize) -> String {
    let query =
        "query($labels: [String!]) { latest(filter: { hideLabels: $labels }) { liveCursor } }";
    let labels = r#""a","#.repeat(count);
    format!(r#"{{"query":"{query}","variables":{{"labels":[{labels}"a"]}}}}"#)
}

fn nested_lists(count: usize) -> String {
    let (open, close) = ("[".repeat(count), "]".repeat(count));
    request(&format!("{{ latest(filter: {open}{close}) {{ liveCursor }} }}"))
}

fn ancestry(count: usize) -> String {
    let (open, close) = ("parent{...on Post{".repeat(count), "}}".repeat(count));
    request(&format!(r#"{{ post(ref: "app:long0") {{ {open}ref{close} }} }}"#))
}

fn long_alias(count: usize) -> String {
    request(&format!("{{ {}: __typename }}", "a".repeat(count)))
}

fn aliases(count: usize) -> String {
    request(&format!(
        "{{ latest {{ nodes {{ {} }} }} }}",
        numbered(count, |n| format!("a{n:06}:id "))
    ))
}

fn directives(count: usize) -> String {
    request(&format!("{{ __typename {} }}", "@a".repeat(count)))
}

fn doubling_fragments(count: usize) -> String {
    let fragments =
        numbered(count, |n| format!("fragment F{n:06} on Query{{...F{0:06} ...F{0:06}}}", n + 1));
    request(&format!("{{...F000000}}{fragments}fragment F{count:06} on Query{{__typename}}"))
}

fn repeated_fields(count: usize) -> String {
    request(&format!("{{ latest {{ nodes {{ {} }} }} }}", "id ".repeat(count)))
}

fn nested_pages(count: usize) -> String {
    let page = |n| format!("a{n:06}:hot(first:100){{nodes{{likedBy(first:100){{nodes{{id}}}}}}}}");
    request(&format!("{{ {} }}", numbered(count, page)))
}

/// The store has a page of long posts under this tag.
fn copies_of_text(count: usize) -> String {
    let copies = numbered(count, |n| format!("a{n:06}:text "));
    request(&format!(r#"{{ tag(name: "long", first: 100) {{ nodes {{ {copies} }} }} }}"#))
}
