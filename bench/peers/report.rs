//! The figures as Markdown, and their place in the manual.

use std::path::Path;

use anyhow::{Context, Result};

use super::ingestion::{Import, Ingestion};
use super::rounds::{Comparison, Rounds, Spread};
use super::serving::Serving;

const MARKERS: [&str; 2] = ["<!-- peers -->", "<!-- /peers -->"];

/// To the nearest whole, with commas between the thousands.
pub fn grouped(number: f64) -> String {
    match number.round() as u64 {
        small @ ..1000 => small.to_string(),
        large => format!("{},{:03}", grouped((large / 1000) as f64), large % 1000),
    }
}

fn table<const N: usize>(head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = format!("| {} |\n|{}\n", head.join(" | "), "---|".repeat(N));
    table.extend(rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))));
    table
}

fn rate_and_ratio(rate: f64, peer_rate: f64) -> String {
    format!("{} ({:.1}x)", grouped(rate), rate / peer_rate)
}

pub fn serving(serving: &Serving) -> String {
    let comparisons = || serving.uncached.iter().chain([&serving.moving.comparison]);
    let rates = comparisons().map(|it| {
        let [sqlite, postgres, peer] = it.by_system.each_ref().map(|it| grouped(it.rate()));
        let [on_sqlite, on_postgres] = it.ratios().map(|Spread { low, median, high }| {
            format!("**{median:.1}x** ({low:.1} to {high:.1})")
        });
        [it.name.clone(), peer, sqlite, on_sqlite, postgres, on_postgres]
    });
    let tails = comparisons().map(|it| {
        let p99 = |rounds: &Rounds| format!("{:.1}", rounds.p99_milliseconds());
        by_system(&it.name, it.by_system.each_ref().map(p99))
    });
    let without_caches = serving.uncached.iter().zip(&serving.without_caches).map(|(it, rates)| {
        let Comparison { name, by_system: [.., peer] } = it;
        let [sqlite, postgres] = rates.map(|rate| rate_and_ratio(rate, peer.rate()));
        [name.clone(), sqlite, postgres]
    });
    let head = |title| [title, "PostGraphile", "SQLite", "PostgreSQL"];
    [
        table(["Pages/s", "PostGraphile", "SQLite", "Ratio", "PostgreSQL", "Ratio"], rates),
        table(head("p99 ms, at 16 connections"), tails),
        table(["Pages/s with `--cache-megabytes 0`", "SQLite", "PostgreSQL"], without_caches),
        table(head("The rest"), the_rest(serving)),
    ]
    .join("\n")
}

fn by_system(name: &str, [sqlite, postgres, peer]: [String; 3]) -> [String; 4] {
    [name.into(), peer, sqlite, postgres]
}

fn the_rest(serving: &Serving) -> [[String; 4]; 7] {
    let feedloom_only = |[sqlite, postgres]: [String; 2]| [sqlite, postgres, String::new()];
    let depth_costs = std::array::from_fn(|index| format!("{:.2}x", serving.depth_costs[index]));
    let first_answers = serving.first_answers.map(|it| it.as_millis().to_string());
    let grown =
        |name, costs: [f64; 2]| by_system(name, feedloom_only(costs.map(|it| format!("{it:.2}x"))));
    let peaks = serving.peak_megabytes.map(|it| it.to_string());
    [
        by_system("Events/s taken under writes", serving.moving.event_rates.map(grouped)),
        by_system(&format!("Time of page {} of `hot`, to page 1", serving.deep_page), depth_costs),
        grown("Time of a page, to that in a tenth of the data", serving.growth.page),
        grown("The same with no caches", serving.growth.page_without_caches),
        grown("Time of an event, likewise", serving.growth.event),
        by_system("Start to first answer, ms", feedloom_only(first_answers)),
        by_system("The server's peak memory, MB", feedloom_only(peaks)),
    ]
}

pub fn ingestion(Ingestion { appview_rate, prefix, whole }: &Ingestion) -> String {
    let rates =
        |imports: &[Import; 2]| imports.each_ref().map(|it| rate_and_ratio(it.rate, *appview_rate));
    let row = |name, peer, [sqlite, postgres]: [String; 2]| [name, peer, sqlite, postgres];
    let [first, all] = [prefix, whole].map(|it| grouped(it[0].events as f64));
    let peaks = whole.each_ref().map(|it| it.peak_megabytes.to_string());
    let rows = [
        row(format!("Events/s, the first {first}"), grouped(*appview_rate), rates(prefix)),
        row(format!("Events/s, all {all}"), String::new(), rates(whole)),
        row("Peak memory, MB".into(), String::new(), peaks),
    ];
    table(["Ingestion", "AppView", "SQLite", "PostgreSQL"], rows)
}

/// Replaces what lies between the page's markers.
pub fn write_into(page: &Path, markdown: &str) -> Result<()> {
    let ([open, close], text) = (MARKERS, std::fs::read_to_string(page)?);
    let missing = || format!("{} lacks the lines {open} and {close}", page.display());
    let (before, rest) = text.split_once(open).with_context(missing)?;
    let (_, after) = rest.split_once(close).with_context(missing)?;
    Ok(std::fs::write(page, format!("{before}{open}\n\n{markdown}\n{close}{after}"))?)
}
