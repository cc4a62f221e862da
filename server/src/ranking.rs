//! Scores: `sign(w) * log10(max(|w|, 1)) + t / T`, from event time alone.

use feedloom_entity::link::Link;
use feedloom_entity::{Network, post, post_tally};

use crate::event::{FULL_STRENGTH, LinkKind};
use crate::time::SECOND;

/// `T`: the seconds of youth that are worth ten times the engagement.
const HOT_SECONDS: f64 = 10_000.0;
const TRENDING_SECONDS: f64 = 240_000.0;

const LIKE: i64 = FULL_STRENGTH;
/// A repost, quote or reply costs its author more than a like, and shows the post to more people.
const SHARE: i64 = 2 * LIKE;
const RSHARES_PER_UNIT: f64 = 1e7;

/// Engagement counts in steps of 1/64, so that most likes of a popular post move no entry.
const MAGNITUDE_STEPS: f64 = 64.0;
/// Makes a score an integer. It loses nothing of an `f32` score dated after 1971.
const RANK_STEPS: f64 = 65_536.0;

/// The points that a counted link gives its post.
pub fn link_points(kind: LinkKind, link: &Link, post: &post::Model) -> i64 {
    match kind {
        // A chain pays for an author's own vote, so there it counts too.
        LinkKind::Vote if post.network.is_chain() || post.author != Some(link.actor) => {
            link.strength
        }
        LinkKind::Repost => share_points(post, Some(link.actor)),
        _ => 0,
    }
}

/// The points that a repost, quote or reply by `account` gives `post`.
pub fn share_points(post: &post::Model, account: Option<i64>) -> i64 {
    if post.network.is_chain() || post.author == account { 0 } else { SHARE }
}

/// The post's ranks in hot and trending lists.
pub fn ranks(post: &post::Model, tally: &post_tally::Model) -> [i64; 2] {
    let weight = if tally.stakes > 0 {
        tally.rshares as f64 / RSHARES_PER_UNIT
    } else {
        // The extra one lets the first like count, as the logarithm of one is nothing.
        (tally.points + tally.points.signum() * LIKE) as f64 / LIKE as f64
    };
    let magnitude = weight.abs().max(1.0).log10().copysign(weight);
    let seconds = post.created_at.div_euclid(SECOND) as f64;
    [HOT_SECONDS, TRENDING_SECONDS].map(|timescale| {
        let score = match post.network {
            // Hivemind keeps an f32, and its ties decide its order.
            Network::Hive => f64::from((magnitude + seconds / timescale) as f32),
            _ => (magnitude * MAGNITUDE_STEPS).round() / MAGNITUDE_STEPS + seconds / timescale,
        };
        (score * RANK_STEPS).round() as i64
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scores(network: Network, seconds: i64, tally: post_tally::Model) -> [f64; 2] {
        let post = post::Model { network, created_at: seconds * SECOND, ..Default::default() };
        ranks(&post, &tally).map(|rank| rank as f64 / RANK_STEPS)
    }

    fn likes(count: i64) -> post_tally::Model {
        post_tally::Model { points: count * LIKE, ..Default::default() }
    }

    #[test]
    fn ten_times_the_engagement_is_worth_one_timescale() {
        assert_eq!(scores(Network::App, 240_000, likes(0)), [24.0, 1.0]);
        assert_eq!(scores(Network::App, 240_000, likes(9)), [25.0, 2.0]);
        assert_eq!(scores(Network::Steem, 240_000, likes(-99)), [22.0, -1.0]);
    }

    #[test]
    fn the_first_like_counts_and_the_thousandth_does_not_move_the_post() {
        assert!(scores(Network::App, 0, likes(1)) > scores(Network::App, 0, likes(0)));
        assert_eq!(scores(Network::App, 0, likes(1000)), scores(Network::App, 0, likes(999)));
    }

    #[test]
    fn known_rshares_replace_vote_counts() {
        let tally = post_tally::Model { stakes: 1, rshares: 1_000_000_000, ..likes(5000) };
        assert_eq!(scores(Network::Hive, 1_440_000_000, tally), [144_002.0, 6002.0]);
    }
}
