//! A bar chart of Feedloom's ratios to its peers.

use super::ingestion::Ingestion;
use super::rounds::Comparison;
use super::serving::Serving;

const WIDTH: usize = 720;
const BARS_LEFT: usize = 230;
const LONGEST_BAR: f64 = 430.0;
const BAR_HEIGHT: usize = 12;
const ROW_HEIGHT: usize = 36;
const TITLE_HEIGHT: usize = 30;
const LEGEND_HEIGHT: usize = 36;
const DATABASES: [(&str, &str); 2] = [("SQLite", "#0969da"), ("PostgreSQL", "#e8912d")];

/// A name, and the ratio on each of [`DATABASES`].
type Row = (String, [f64; 2]);

pub fn svg(serving: &Serving, ingestion: &Ingestion) -> String {
    let row = |it: &Comparison| (it.name.replace('`', ""), it.ratios().map(|ratio| ratio.median));
    let imports = ingestion.prefix.each_ref().map(|it| it.rate / ingestion.appview_rate);
    // Each has a scale of its own, or the largest ratio would flatten the rest.
    let panels: [(&str, Vec<Row>); 3] = [
        (
            "Uncached pages a second, against PostGraphile",
            serving.uncached.iter().map(row).collect(),
        ),
        ("Shared pages a second, against PostGraphile", vec![row(&serving.moving.comparison)]),
        ("Events a second, against the Bluesky AppView", vec![("Ingestion".into(), imports)]),
    ];
    let (mut shapes, mut height) = (legend(), LEGEND_HEIGHT);
    for (title, rows) in panels {
        shapes.extend(panel(title, &rows, height));
        height += TITLE_HEIGHT + rows.len() * ROW_HEIGHT;
    }
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" role="img" font-family="sans-serif" font-size="12" fill="#1f2328">
<title>Feedloom's speed as a multiple of its peers'</title>
<rect width="100%" height="100%" fill="#fff"/>
{}
</svg>
"##,
        shapes.join("\n")
    )
}

fn legend() -> Vec<String> {
    let peer = 2 * 180 + 16;
    let mut shapes = vec![peer_line(peer, 12, BAR_HEIGHT), text(peer + 8, 22, "", "The peer")];
    for (index, (name, colour)) in DATABASES.iter().enumerate() {
        let left = 16 + index * 180;
        shapes.push(bar(left, 12, BAR_HEIGHT, colour));
        shapes.push(text(left + 18, 22, "", &format!("Feedloom on {name}")));
    }
    shapes
}

fn panel(title: &str, rows: &[Row], top: usize) -> Vec<String> {
    let scale = LONGEST_BAR / rows.iter().flat_map(|row| row.1).fold(1.0, f64::max);
    let mut shapes = vec![text(16, top + 16, r#" font-weight="bold""#, title)];
    let top = top + TITLE_HEIGHT;
    for (index, (name, ratios)) in rows.iter().enumerate() {
        let top = top + index * ROW_HEIGHT;
        shapes.push(text(BARS_LEFT - 10, top + 17, r#" text-anchor="end""#, name));
        for (index, (ratio, (_, colour))) in ratios.iter().zip(DATABASES).enumerate() {
            let (top, width) = (top + index * (BAR_HEIGHT + 2), (ratio * scale) as usize);
            shapes.push(bar(BARS_LEFT, top, width, colour));
            shapes.push(text(BARS_LEFT + width + 6, top + 10, "", &format!("{ratio:.1}×")));
        }
    }
    shapes.push(peer_line(BARS_LEFT + scale as usize, top - 4, rows.len() * ROW_HEIGHT - 2));
    shapes
}

fn text(x: usize, y: usize, attributes: &str, words: &str) -> String {
    format!(r#"<text x="{x}" y="{y}"{attributes}>{words}</text>"#)
}

fn bar(x: usize, y: usize, width: usize, colour: &str) -> String {
    format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{BAR_HEIGHT}" fill="{colour}"/>"#)
}

fn peer_line(x: usize, y: usize, height: usize) -> String {
    format!(r##"<path d="M{x} {y}v{height}" stroke="#1f2328" stroke-dasharray="3 2"/>"##)
}
